"""Figures as both the benchmark and the operator show them."""


def percent(share: float) -> str:
    """Never rounds to 100% or 0% a share that is neither."""
    for digits in (1, 2, 3):
        shown = f"{share * 100:.{digits}f}"
        if share in (0, 1) or 0 < float(shown) < 100:
            return shown.rstrip("0").rstrip(".") + "%"
    return "<0.001%" if share < 0.5 else ">99.999%"
