"""The commands that read a tensor and write another."""

from argparse import Namespace

from fibril._cli.files import load, save


def reshape(arguments: Namespace) -> None:
    """Give the cells another shape."""
    tensor = load(arguments.input, arguments)
    if arguments.axes is not None:
        tensor = tensor.transpose(arguments.axes)
    options = {"order": arguments.order, "format": arguments.format}
    result = tensor.reshape(arguments.shape, **options)
    if arguments.explain:
        print(tensor.plan(arguments.shape, **options), flush=True)
    save(arguments.other, result)


def transpose(arguments: Namespace) -> None:
    """Permute the axes."""
    tensor = load(arguments.input, arguments)
    # A view would leave the rows of a text file in the old order.
    save(arguments.other, tensor.transpose(arguments.axes, format=arguments.format or "coo"))


def unfold(arguments: Namespace) -> None:
    """Make the matrix of one axis by all the others."""
    tensor = load(arguments.input, arguments)
    save(arguments.other, tensor.unfold(arguments.axis, format=arguments.format))


def convert(arguments: Namespace) -> None:
    """Write the same tensor as another type of file."""
    tensor = load(arguments.input, arguments)
    save(arguments.other, tensor.asformat(arguments.format) if arguments.format else tensor)
