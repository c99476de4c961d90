from tests.support.client import compute, from_npy


def computed(api, code, args=None, format="rgba_float32", width=1, height=1, shape=None, **options):
    """What a program leaves in a fresh temp, as an array."""
    temp = {"format": format, "width": width, "height": height, **(shape or {})}
    result = {"image": "$out", "as": "npy"}
    command = compute(code, "$out", args, **options)
    return from_npy(api.run(command, temps={"out": temp}, result=result))


def each_computed(api, expressions, args=None, format="rgba_float32", width=1):
    """A row for each expression. They share one program, since each build takes a second."""
    lines = [f"    if y == {row}: return {it}" for row, it in enumerate(expressions)]
    code = "\n".join([f"def main({', '.join(args or {})}):", *lines, "    return 0"])
    return computed(api, code, args, format, width, len(expressions))
