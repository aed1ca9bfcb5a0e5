"""What pyproject.toml cannot say: the cffi extension and the standalone binary."""

import os
import re
import runpy
import shlex
from pathlib import Path

from setuptools import Command, setup


class BuildBinary(Command):
    """Stands in for build_scripts, so that every kind of install puts a real `crp` on PATH."""

    def initialize_options(self):
        self.build_dir = self.build_temp = None

    def finalize_options(self):
        self.set_undefined_options("build", ("build_scripts", "build_dir"), ("build_temp",) * 2)

    def get_source_files(self):
        return []

    def run(self):
        # setuptools supplies distutils once it is imported.
        from distutils.ccompiler import new_compiler
        from distutils.sysconfig import customize_compiler

        build = runpy.run_path("build.py")
        compiler = new_compiler()
        customize_compiler(compiler)
        objects = compiler.compile(
            build["binary_sources"](),
            output_dir=f"{self.build_temp}/binary",
            include_dirs=["csrc"],
            extra_postargs=build["FLAGS"],
        )
        flags = shlex.split(os.environ.get("LDFLAGS", ""))
        compiler.link_executable(objects, "crp", self.build_dir, ["m"], extra_postargs=flags)


setup(
    version=re.search(r'CRP_VERSION "(.+)"', Path("csrc/base/version.h").read_text())[1],
    cffi_modules=["build.py:builder"],
    scripts=["csrc/cli/main.c"],  # Any entry makes setuptools run build_scripts.
    cmdclass={"build_scripts": BuildBinary},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
