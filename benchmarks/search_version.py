"""Time the search of one checkout of swarmids, through the public names that every version has.

    python search_version.py CHECKOUT DATA SPLIT.npz OPTIMIZER EVALUATIONS JOBS

It prints the seconds, CPU seconds and fitness of three seeds as JSON.
"""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np

checkout, data, split, optimizer, budget, jobs = sys.argv[1:]
source = Path(checkout, "src").resolve()
sys.path.insert(0, str(source))
swarmids = import_module("swarmids")
if not Path(swarmids.__file__).is_relative_to(source):
    raise SystemExit(f"{checkout} is not a checkout of swarmids.")
records, split = swarmids.load_dataset(data).train, np.load(split)
selector = swarmids.SwarmSelector(
    optimizer=optimizer, max_evaluations=1, cv=[(split["train"], split["valid"])], n_jobs=int(jobs)
)
selector.fit(records.X, records.y)  # loads or compiles the kernels
runs = {"seconds": [], "cpu": [], "fitness": []}
for seed in range(3):
    wall, cpu = time.perf_counter(), time.process_time()
    selector.set_params(max_evaluations=int(budget), random_state=seed).fit(records.X, records.y)
    runs["seconds"].append(time.perf_counter() - wall)
    runs["cpu"].append(time.process_time() - cpu)
    runs["fitness"].append(selector.fitness_)
print(json.dumps(runs))
