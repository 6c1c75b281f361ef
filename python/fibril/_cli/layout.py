"""The commands that read a tensor and write another."""

from argparse import Namespace

from fibril._cli.files import load, note_lost_labels, save, style_of


def reshape(arguments: Namespace) -> None:
    """Give the cells another shape."""
    tensor, labels = load(arguments.input, arguments)
    if arguments.axes is not None:
        tensor = tensor.transpose(arguments.axes)
    options = {"order": arguments.order, "format": arguments.format}
    result = tensor.reshape(arguments.shape, **options)
    if arguments.explain:
        print(tensor.plan(arguments.shape, **options), flush=True)
    save(arguments.other, result)
    if labels:
        note_lost_labels("the axes are new")


def transpose(arguments: Namespace) -> None:
    """Permute the axes."""
    tensor, labels = load(arguments.input, arguments)
    # A transposed view would write the lines of a text file in the old order.
    turned = tensor.transpose(arguments.axes, format=arguments.format or "coo")
    if labels:
        named = list(labels.items())
        labels = dict(named[::-1] if arguments.axes is None else (named[x] for x in arguments.axes))
    save(arguments.other, turned, labels)


def unfold(arguments: Namespace) -> None:
    """Make a matrix with one axis as its rows and all the other axes as its columns."""
    tensor, labels = load(arguments.input, arguments)
    save(arguments.other, tensor.unfold(arguments.axis, format=arguments.format))
    if labels:
        note_lost_labels("the columns are new")


def convert(arguments: Namespace) -> None:
    """Write the same tensor as another type of file."""
    tensor, labels = load(arguments.input, arguments)
    # With --input-shape the matrix may not be square, so the file's style is not kept.
    style = style_of(arguments.input, arguments) if arguments.input_shape is None else None
    tensor = tensor.asformat(arguments.format) if arguments.format else tensor
    save(arguments.other, tensor, labels, style)
