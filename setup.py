"""What pyproject.toml cannot say: the cffi extension, the standalone binary and the notices."""

import importlib.metadata
import os
import re
import runpy
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Command, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

BUILD = runpy.run_path("build.py")
IS_WINDOWS = sys.platform == "win32"
IS_FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))

# Where each distribution keeps the licences of what is linked in statically.
NOTICES = {"numpy": r"dist-info/(licenses/)?LICENSE.txt|licenses/.*(random|distributions)/LICENSE"}
if IS_WINDOWS:
    NOTICES["ziglang"] = r"licenses/ziglang/(LICENSE|lib/libc/mingw/COPYING)"


def compile_for_windows(output, *arguments):
    """With Zig's clang, which pip fetches for the build. MSVC lacks GNU C's vectors and targets,
    and gcc can misalign AVX values on the stack of 64-bit Windows."""
    if sysconfig.get_platform() != "win-amd64" or IS_FREE_THREADED:
        sys.exit("on Windows, crp builds only for the usual 64-bit x86 Python")
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    clang = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu", "-s"]
    subprocess.run([*clang, *BUILD["FLAGS"], "-Icsrc", *arguments, "-o", output], check=True)


class BuildExtension(build_ext):
    def build_extension(self, extension):
        if not IS_WINDOWS:
            return super().build_extension(extension)
        output = Path(self.get_ext_fullpath(extension.name))
        linked = Path(self.build_temp, output.name)  # The linker leaves other files beside it.
        samplers = Path(extension.library_dirs[0], "npyrandom.lib")
        # Built by MSVC, they name its libraries and its marker of floating point. Zig's runtime
        # has all that they use, so empty stand-ins will do.
        marker = Path(self.build_temp, "marker.c")
        marker.write_text("int _fltused;\n")
        for name in re.findall(rb'/DEFAULTLIB:"(\w+)', samplers.read_bytes()):
            Path(self.build_temp, f"lib{name.decode()}.a").write_bytes(b"!<arch>\n")
        compile_for_windows(
            linked,
            "-shared",
            *extension.sources,
            *(f"-I{folder}" for folder in extension.include_dirs + self.include_dirs),
            f"-L{self.build_temp}",
            marker,
            samplers,
            Path(sys.base_prefix, "libs", "python3.lib"),
        )
        self.mkpath(str(output.parent))
        self.copy_file(linked, output)


class BuildBinary(Command):
    """Stands in for build_scripts, so that every kind of install puts a real `crp` on PATH."""

    def initialize_options(self):
        self.build_dir = self.build_temp = None

    def finalize_options(self):
        self.set_undefined_options("build", ("build_scripts", "build_dir"), ("build_temp",) * 2)

    def get_source_files(self):
        return []

    def run(self):
        sources = BUILD["binary_sources"]()
        if IS_WINDOWS:
            return compile_for_windows(Path(self.build_dir, "crp.exe"), *sources)
        # setuptools supplies distutils once it is imported.
        from distutils.ccompiler import new_compiler
        from distutils.sysconfig import customize_compiler

        compiler = new_compiler()
        customize_compiler(compiler)
        objects = compiler.compile(
            sources,
            output_dir=f"{self.build_temp}/binary",
            include_dirs=["csrc"],
            extra_postargs=BUILD["FLAGS"],
        )
        flags = shlex.split(os.environ.get("LDFLAGS", ""))
        compiler.link_executable(objects, "crp", self.build_dir, ["m"], extra_postargs=flags)


class BuildPackage(build_py):
    """Adds the notices that the licences of the linked code ask for in binary copies."""

    def run(self):
        super().run()
        parts = ["The compiled parts of crp include code of others, under the terms below."]
        for name, pattern in NOTICES.items():
            files = importlib.metadata.files(name) or []
            paths = [path for path in files if re.search(pattern, path.as_posix())]
            if not paths:
                sys.exit(f"the build needs the licence of {name}: install {name} from its wheel")
            for path in paths:
                # After a rule, NumPy lists the libraries that its own wheel bundles.
                parts += [f"=== {path}", path.read_text().partition("\n----\n")[0]]
        notice = Path(self.build_lib, "crp", "THIRD_PARTY_NOTICES.txt")
        notice.parent.mkdir(parents=True, exist_ok=True)
        notice.write_text("\n\n".join(parts), "utf-8")


# Free-threaded Python has no stable ABI before 3.15.
stable_abi = {} if IS_FREE_THREADED else {"py_limited_api": "cp311"}

setup(
    version=re.search(r'CRP_VERSION "(.+)"', Path("csrc/base/version.h").read_text())[1],
    cffi_modules=["build.py:builder"],
    scripts=["csrc/cli/main.c"],  # Any entry makes setuptools run build_scripts.
    cmdclass={"build_ext": BuildExtension, "build_py": BuildPackage, "build_scripts": BuildBinary},
    options={"bdist_wheel": stable_abi},
)
