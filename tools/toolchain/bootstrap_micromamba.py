"""Installs conda-forge's micromamba into the prefix given. Needs PyPI's py-rattler."""

import asyncio
import sys

import rattler


async def install(prefix: str) -> None:
    records = await rattler.solve(
        ["conda-forge"], ["micromamba>=2,<3"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1]))
