"""Builds the Dockerfile with no registry, on base images made from this machine's own files."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from resource import RLIMIT_NOFILE, RLIMIT_NPROC, getrlimit

import pytest
from support import ROOT, attempt, copy_into, libraries_of, run


@dataclass
class Image:
    root: Path
    config: dict


class Buildah:
    def __init__(self, folder):
        self._folder = folder
        self._command = ["buildah", "--storage-driver=vfs"]
        self._command += [f"--root={folder}/storage", f"--runroot={folder}/run"]
        policy = folder / "policy.json"
        policy.write_text(json.dumps({"default": [{"type": "insecureAcceptAnything"}]}))
        self._policy = f"--signature-policy={policy}"

    def import_folder(self, name, root, *environment):
        started = attempt(*self._command, "from", self._policy, "scratch")
        if started.returncode != 0:
            pytest.skip(f"buildah cannot run here: {started.stderr}")
        container = started.stdout.strip()
        run(*self._command, "add", self._policy, container, root, "/")
        for variable in environment:
            run(*self._command, "config", f"--env={variable}", container)
        run(*self._command, "commit", self._policy, "--rm", container, name)

    def build(self, name, *options, runtime="runtime"):
        root = self._folder / name
        options += ("--isolation=chroot", "--pull=never", f"--build-arg=RUNTIME_IMAGE={runtime}")
        # Left alone, buildah raises a RUN step's limits, which needs a privilege.
        for limit, number in {"nofile": RLIMIT_NOFILE, "nproc": RLIMIT_NPROC}.items():
            options += ("--ulimit={}={}:{}".format(limit, *getrlimit(number)),)
        options += (self._policy, f"--tag={name}", f"--output=type=local,dest={root}")
        run(*self._command, "build", *options, ROOT)
        root.chmod(0o755)
        details = json.loads(run(*self._command, "inspect", "--type=image", name))
        return Image(root, details["OCIv1"]["config"])


def make_runtime_base(root, package):
    """glibc and nothing else."""
    for program in (package / "bin").iterdir():
        for library in libraries_of(program):
            if not library.is_relative_to(package):
                copy_into(root, library)


def make_build_base(root, bazelrc):
    """A shell, its everyday tools, and glibc. There is no compiler, git or Python."""
    tools = """awk basename bash cat chmod cp cut dirname env find flock grep gzip install ln ls
        mkdir mktemp mv readlink rm sed sh sha256sum sort tar touch tr uname xargs"""
    for tool in tools.split():
        copy_into(root, f"/usr/bin/{tool}", shutil.which(tool))
        for library in libraries_of(shutil.which(tool)):
            copy_into(root, library)
    glibc = next(path for path in libraries_of("/bin/sh") if path.name == "libc.so.6").parent
    for name in ("m.so.6", "dl.so.2", "rt.so.1", "pthread.so.0", "resolv.so.2", "util.so.1"):
        copy_into(root, glibc / f"lib{name}")
    (root / "bin").symlink_to("usr/bin")
    (root / "tmp").mkdir()
    (root / "root").mkdir()
    (root / "etc").mkdir()
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/bash\n")
    (root / "etc/bazel.bazelrc").write_text(bazelrc)
