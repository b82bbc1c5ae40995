"""`--scheduler`: handing a command's quadratic work to a Dask cluster."""

from typing import Any

import click

from validtree.cli.options import Decorator


def _connect(context: click.Context, _: click.Parameter, address: str | None) -> Any:
    if address is None:
        return None
    try:
        from distributed import Client

        return context.with_resource(Client(address))
    except ImportError:
        raise click.UsageError("--scheduler needs Dask: install validtree's dask extra.") from None
    except (OSError, ValueError) as error:
        raise click.BadParameter(f"no Dask scheduler answers at {address}: {error}") from None


scheduler_option: Decorator = click.option(
    "--scheduler",
    "client",
    metavar="ADDRESS",
    callback=_connect,
    help="Run the heavy work on the Dask cluster at this address.",
)
"""`--scheduler ADDRESS`, as `client`."""
