"""`shoal assign`: new rows into the segments of a saved model."""

from contextlib import closing
from typing import Annotated

from typer import Argument, Context

from shoal.cli import options
from shoal.cli.cluster_flags import AsOf
from shoal.cli.running import running


@options.sharing(options.reading_flags, options.scale_flags)
def assign(
    context: Context,
    model: Annotated[str, Argument(metavar="MODEL", help="A file from shoal cluster --save.")],
    file: options.TableFile,
    output: options.Output = None,
    as_of: AsOf = None,
    n_jobs: options.Jobs = None,
) -> None:
    """Put new rows into the segments of a saved model.

    The rows are prepared as the model's own were. The whole result is every row of the input, in
    order, plus a cluster column.
    """
    with running(context, file, output, n_jobs, also_reads=[model]) as screen:
        from shoal.tables.wording import counted, percent
        from shoal.tables.write import holds_types
        from shoal.workflows.segments.saved import load
        from shoal.workflows.segments.sources import sample_of

        saved = load(model)
        arguments = options.reading(context)._asdict() | options.scale(context)
        with closing(saved.apply(file, as_of=as_of, n_jobs=n_jobs, **arguments)) as found:
            if output is not None:
                screen.save(found.frames(types=holds_types(output)))
        name = sample_of(found.table).name
        rows = counted(len(found.labels), "row")
        screen.say(f"{rows} of {name} in the {counted(saved.k, 'segment')} of {model}.")
        screen.table(
            ["segment", "rows", "share", "share when saved"],
            [
                [str(number), f"{count:,}", percent(now), percent(then)]
                for number, count, now, then in saved.shares(found.labels).rows()
            ],
        )
