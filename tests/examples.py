from sandbox.tools import ROOT

WITHOUT_THE_OPERATOR = ROOT / "examples/without-the-operator"
RESOURCES = sorted(path for path in (ROOT / "examples").rglob("*.yaml") if WITHOUT_THE_OPERATOR not in path.parents)
