"""Each named set's files, with their checksums, and the credit that its makers are due."""

from dataclasses import dataclass, replace
from urllib.parse import quote


@dataclass(frozen=True)
class DataFile:
    name: str
    url: str
    records: int
    sha256: str


@dataclass(frozen=True)
class NamedSet:
    folder: str
    train: DataFile
    test: DataFile | None
    credit: str
    terms: str


_GITHUB = "https://raw.githubusercontent.com"


def _nsl(name: str, records: int, sha256: str) -> DataFile:
    folder = f"{_GITHUB}/Jehuty4949/NSL_KDD/27bbbdf5c5cccf9970b8b6037a0f19dc09c5a0a9"
    return DataFile(name, f"{folder}/{quote(name)}", records, sha256)


def _unsw(name: str, records: int, sha256: str) -> DataFile:
    commit = f"{_GITHUB}/Nir-J/ML-Projects/44bbd02b9e70f74dd915218d5eb702f125341ffc"
    return DataFile(name, f"{commit}/UNSW-Network_Packet_Classification/{name}", records, sha256)


def _uci(name: str, records: int, sha256: str) -> NamedSet:
    url = f"https://archive.ics.uci.edu/ml/machine-learning-databases/{name}/{name}.data"
    return NamedSet(
        "uci",
        DataFile(f"{name}.data", url, records, sha256),
        None,
        "the UCI Machine Learning Repository",
        "see the set's page in that repository, which also names its donors",
    )


_NSL_KDD = NamedSet(
    "nsl-kdd",
    _nsl(
        "KDDTrain+.txt", 125_973, "1b86d2f957b33082081bba410fe129b475efebcc13c9014c3f447c8271aadf95"
    ),
    _nsl(
        "KDDTest+.txt", 22_544, "fa46b0935342616aa83b7c2578db355b6a7aaabbc492248172c7a1e8b7ab8f84"
    ),
    "Tavallaee, Bagheri, Lu and Ghorbani (2009)",
    "free to use with citation",
)
_KDD99 = NamedSet(
    "kdd99",
    DataFile(
        "kddcup.data_10_percent.gz",
        "https://ndownloader.figshare.com/files/5976042",
        494_021,
        "8045aca0d84e70e622d1148d7df782496f6333bf6eb979a1b0837c42a9fd9561",
    ),
    DataFile(
        "corrected.gz",
        f"{_GITHUB}/potash/brf-example/cb1486bbec7069eec30474bce4bf9478e867e9d2/data/corrected.gz",
        311_029,
        "74f0daef49b242badc09f2adbd457dea6a45b4f77177efbd11216d333651044b",
    ),
    "Stolfo, Fan, Lee, Prodromidis and Chan (1999)",
    "CC BY 4.0",
)

SETS = {
    "nsl-kdd": _NSL_KDD,
    "nsl-kdd-20": replace(
        _NSL_KDD,
        train=_nsl(
            "KDDTrain+_20Percent.txt",
            25_192,
            "7ea86479faab5ca2190b7f18b4982fb058ce5bf2b46e0e1017d0d9ef90f9c16e",
        ),
    ),
    "nsl-kdd-21": replace(
        _NSL_KDD,
        test=_nsl(
            "KDDTest-21.txt",
            11_850,
            "746993ac9e25868827cacf09eab450050a2a1056e1ce48a1ad39f5dc801d531d",
        ),
    ),
    "kdd99": _KDD99,
    "kdd99-full": replace(
        _KDD99,
        train=DataFile(
            "kddcup.data.gz",
            "https://ndownloader.figshare.com/files/5976045",
            4_898_431,
            "3b6c942aa0356c0ca35b7b595a26c89d343652c9db428893e7494f837b274292",
        ),
    ),
    "unsw-nb15": NamedSet(
        "unsw-nb15",
        _unsw(
            "UNSW_NB15_training-set.csv",
            175_341,
            "bec7dd5ec88dc2a0ccc7a07879d338395ed7421750f675fd0339e07dfe0648fa",
        ),
        _unsw(
            "UNSW_NB15_testing-set.csv",
            82_332,
            "734fe6642edf758f7c94d7d9149426b49d202fe8e7bf0bef47392489c3c0a559",
        ),
        "Moustafa and Slay (2015)",
        "free for academic use; commercial use by the makers' permission",
    ),
    **{
        name: _uci(name, records, sha256)
        for name, records, sha256 in [
            (
                "balance-scale",
                625,
                "5611187ef7345d807aa8ae22615945ade52a190537c0b1434bd44c3e877c5bb4",
            ),
            ("cmc", 1473, "ad2a49da55df24b061a994ecc4d90c856aba35acd05138851aa251c4f06303c9"),
            ("ecoli", 336, "008bd8fbb1d8b34040c3c8c4e987cac2a7ebf116e008b140cc6441be5261ba1d"),
            ("glass", 214, "dd67373f4baf2807345df02cbfef2093d342e61ad0d82a4fb79af43ef8ce449d"),
            ("iris", 150, "6f608b71a7317216319b4d27b4d9bc84e6abd734eda7872b71a458569e2656c0"),
            ("lung-cancer", 32, "5fe074a5e4b44816e958b3f37503b1357a1543daa7eee77485040b0e3aef18f1"),
            ("zoo", 101, "cddc71c26ab9bc82795b8f4ff114cade41885d92720c6af29ffb69bcf73f0315"),
        ]
    },
}
