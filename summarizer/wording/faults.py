"""What is wrong with a file's content, in a few words."""

from pydantic import ValidationError


def first_fault(error: ValidationError) -> str:
    """The place and the fault, such as "max_tokens: Input should be a valid integer"."""
    first = error.errors()[0]
    place, fault = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    return f"{place}: {fault}" if place else fault
