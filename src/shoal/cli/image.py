"""`shoal image`: the main colours of a picture."""

from typing import Annotated, Literal

from typer import Argument, Context, Option

from shoal.cli import options
from shoal.cli.running import running


def image(
    context: Context,
    file: Annotated[
        str,
        Argument(
            metavar="PICTURE",
            help="JPEG, PNG, GIF, BMP, TIFF, WebP, AVIF, JPEG 2000, PPM, or - for standard input.",
        ),
    ],
    k: Annotated[int, Option("-k", metavar="N", help="The number of colours.")] = 8,
    position: Annotated[
        float,
        Option(
            metavar="WEIGHT",
            help="Group by place too. At 1, the picture's length counts as much as black against "
            "white.",
        ),
    ] = 0,
    space: Annotated[
        Literal["lab", "rgb"],
        Option(help="Compare colours as the eye does, or as they are stored."),
    ] = "lab",
    output: Annotated[
        str | None,
        Option(
            "-o",
            "--output",
            metavar="FILE",
            help="Write the picture in those colours: .png, .webp, .tif or .jpg.",
        ),
    ] = None,
    palette: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Write the palette: .csv, .xlsx, .parquet or .json, or - for CSV on standard "
            "output.",
        ),
    ] = None,
    random_state: Annotated[
        int, Option("--seed", metavar="N", help="The same seed gives the same colours.")
    ] = 0,
    n_jobs: options.Jobs = None,
) -> None:
    """Find the main colours of a picture, and repaint it in them.

    The picture is turned upright and keeps its transparency. The new one carries none of its
    metadata. To group a folder of pictures, use shoal cluster.
    """
    with running(context, file, palette, n_jobs) as screen:
        from shoal.tables.wording import percent
        from shoal.workflows.pictures.image import segment_image
        from shoal.workflows.pictures.writing import check_picture_output

        if output is not None:
            check_picture_output(output, [file])
        found = segment_image(
            file, k, position=position, space=space, random_state=random_state, n_jobs=n_jobs
        )
        if output is not None:
            found.save(output)
            screen.note(f"The picture in {output}.", "Saved", "green")
        if palette is not None:
            screen.save(found.palette())
        for line in found.findings:
            screen.say(line)
        rows = zip(found.codes, found.colours.tolist(), found.shares, strict=True)
        screen.table(
            ["segment", "colour", "red", "green", "blue", "share"],
            [
                [str(number), code, *map(str, channels), percent(share)]
                for number, (code, channels, share) in enumerate(rows)
            ],
            words=2,
            swatches=found.codes,
        )
