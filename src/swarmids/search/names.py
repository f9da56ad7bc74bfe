"""The optimizers by name. One file and one line here add one, export its class, and test it.

Nothing is imported here: the package reads these tables as it starts.
"""

OPTIMIZERS = {
    "auto": "optimizers.auto.AutoSearch",
    "pso": "optimizers.pso.ParticleSwarm",
    "gwo": "optimizers.gwo.GreyWolves",
    "woa": "optimizers.woa.Whales",
    "mfo": "optimizers.mfo.MothFlame",
    "mvo": "optimizers.mvo.MultiVerse",
    "firefly": "optimizers.firefly.Fireflies",
    "bat": "optimizers.bat.Bats",
    "fruitfly": "optimizers.fruitfly.FruitFlies",
    "alo": "optimizers.alo.AntLions",
    "goa": "optimizers.goa.Grasshoppers",
    "abc": "optimizers.bees.BeeColony",
    "salp": "optimizers.salp.SalpChain",
    "geo": "optimizers.geo.GoldenEagles",
    "ga": "optimizers.ga.Genetic",
    "aco": "optimizers.aco.AntColony",
    "nsga2": "optimizers.nsga2.Nsga2",
}
RIVALS = {
    "greedy": "rivals.greedy.Greedy",
    "random": "rivals.random_search.RandomSearch",
    "filter": "rivals.ranking.Filter",
    "sfsm": "rivals.thresholds.SingleFeature",
    "rfsm": "rivals.thresholds.RandomRemoval",
}
