import io
import os
import re
import subprocess

import numpy as np
import pandas as pd
import pytest

import crp


def listing(restaurant):
    tables = "".join(f"T{k:02d}:{size}|" for k, size in enumerate(restaurant.sizes, 1))
    return f"Table listings ({restaurant.n_tables} in total): {tables}\n"


def seated(n, **options):
    restaurant = crp.Restaurant(**options)
    restaurant.seat(n)
    return restaurant


def assert_fails(result, status, message):
    assert (result.returncode, result.stdout) == (status, "")
    assert result.stderr.count("\n") == 1
    assert re.search(message, result.stderr), result.stderr


def test_it_is_a_real_executable(binary_path):
    assert not binary_path.read_bytes().startswith(b"#!")


@pytest.mark.parametrize(
    ("c", "d", "n"), [(1, 0, 0), (1, 0, 5), (100, 0, 1e6), (-0.25, 0.5, 999), (0.9, -0.3, 50)]
)
def test_the_classic_call_agrees_with_python(binary, c, d, n):
    result = binary(f"42 {c} {d} {n}")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == listing(seated(n, concentration=c, discount=d, rng=42))


@pytest.mark.parametrize("caps", [{}, {"max_tables": 9}, {"capacity": 4}])
def test_csv_has_each_customers_table_and_exact_roll(binary, caps):
    more = [f"--{name.replace('_', '-')}={value}" for name, value in caps.items()]
    text = binary("--customers 20000 --seed 3 --discount .5 --format CSV", *more).stdout
    rows = pd.DataFrame(np.genfromtxt(io.StringIO(text), delimiter=",", names=True))
    tables = crp.Restaurant(discount=0.5, rng=3, **caps).seat(20_000)
    assert list(rows) == ["customer", "table", "roll", "opened"]
    assert (rows.customer == np.arange(20_000) + 1).all()
    assert (rows.table == tables).all()
    assert (rows.roll == np.random.RandomState(3).random_sample(20_000)).all()
    assert (rows.opened == ~rows.table.duplicated()).all()


def test_a_trace_shows_what_pythons_does(binary):
    r = crp.Restaurant(concentration=20, rng=8)
    first, *lines, last = binary("8 20 0 300 --trace").stdout.splitlines(keepends=True)
    assert first == "concentration (theta) 20, discount (alpha) 0, seed 8, customers 300\n"
    for line, step in zip(lines, r.trace(300), strict=True):
        shown = [float(number) for number in re.findall(r"\d\.\d{6}", line)]
        assert shown == pytest.approx([*step.cumulative, step.roll], abs=5.01e-7)
        assert line.startswith(f"customer {step.customer}:")
        assert line.endswith(f"{'opens' if step.opened else 'joins'} T{step.table:02d}\n")
    assert last == listing(r)


def test_a_trace_stays_out_of_the_csv(binary):
    both = binary("8 2 0 9 --trace --format csv")
    assert both.stdout == binary("8 2 0 9 --format csv").stdout
    assert binary("8 2 0 9 --trace").stdout.startswith(both.stderr + "Table listings")


def test_without_a_seed_it_tells_the_one_it_picked(binary):
    first, second = binary("--customers 500"), binary("--customers 500")
    assert first.stderr != second.stderr
    assert binary(f"--customers 500 --seed {first.stderr.split()[-1]}").stdout == first.stdout


def test_help_and_version(binary):
    assert binary("--version").stdout == f"crp {crp.__version__}\n"
    assert "SEED THETA ALPHA N" in binary("--help").stdout


@pytest.mark.parametrize(
    "text",
    [
        b"seed = 5\ncustomers = 300\nconcentration = 2.5\nmax-tables = 7\n",
        b"\xef\xbb\xbfseed = 5\r\n\r\ncustomers = 300\r\nconcentration = 2.5\r\nmax-tables = 7",
        b"SEED=5\rCustomers\t=\t3e2\rConcentration = +2.50\rMax_Tables = 7.0\rTrace = No\r",
        b'# caf\xe9\n  --seed = 5 # why\ncustomers="300"\nconcentration=2.5\nmax tables=7\n\n',
    ],
)
def test_a_config_as_people_save_it(binary, tmp_path, text):
    (path := tmp_path / "my run.conf").write_bytes(text)
    options = {"concentration": 2.5, "max_tables": 7}
    assert binary("--config", path).stdout == listing(seated(300, rng=5, **options))
    assert binary("--seed 6 --config", path).stdout == listing(seated(300, rng=6, **options))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"\r\nconcentration = 2,5", "line 2: concentration .* '2,5'.* comma"),
        (b"customers = 1.000", "line 1: customers '1.000' is ambiguous"),
        (b"seed = 5\xc2\xa0", "no-break space"),
        (b"colour = red", "line 1: unknown option 'colour'"),
        (b"config = other", "unknown option 'config'"),
        (b"customers 5", "expected name = value"),
        (b"trace = maybe", "trace must be true or false"),
        ("seed = 1".encode("utf-16"), "save it as UTF-8"),
        (b"#" * 70_000, "limit"),
    ],
    ids=range(9),
)
def test_a_bad_config_is_explained(binary, tmp_path, text, message):
    (path := tmp_path / "bad").write_bytes(text)
    assert_fails(binary("--customers 5 --config", path), 2, message)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "how many customers"),
        ("1 x 0 10", "concentration must be a number, not 'x'"),
        ("1 1 0", "4 values"),
        ("1 1 0 5 -t", "unexpected '-t'"),
        ("--customers 5 --trace yes", "4 values.* 'yes'"),
        ("1 0 1 10", r"discount must be below 1, not 1 .*crp\.c"),
        ("1 nan 0 10", "concentration .* not nan"),
        ("1 1 0 -5", "customers .* '-5'"),
        ("1 1 0 2.5", "customers .* '2.5'"),
        ("1 1 0 1e30", "customers .* '1e30'"),
        ("1 1e12 0 1e12", "reach the limit of 2\\^31 - 1 tables"),
        ("1 1 0.9 1e12 --format csv", "reach the limit"),
        ("--customers 3e9 --concentration 1e15 --capacity 9", "reach the limit"),
        ("4294967296 1 0 5", "seed .* '4294967296'"),
        ("--customers 5 --colour red", "unknown option 'colour'"),
        ("-x", "unknown option '-x'"),
        ("--customers", "customers must be a number"),
        ("--customers 5 --capacity 0", "capacity .* '0'"),
        ("--customers 5 --format xml", "format must be text or csv, not 'xml'"),
        ("--config no-such-file", "cannot open config no-such-file"),
    ],
)
def test_wrong_input_is_one_line_and_status_2(binary, line, message):
    assert_fails(binary(line), 2, message)


def test_a_cap_on_tables_makes_a_huge_job_sound(binary_path):
    words = [binary_path, "1", "1e12", "0", "1e12", "--max-tables=9", "--format=csv"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"customer,")
        process.stdout.close()


def test_a_full_restaurant_is_status_1(binary):
    assert_fails(binary("--customers 7 --max-tables 2 --capacity 3"), 1, "full.* 6 more, not 7")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("line", ["1 1 0 5", "1 1 0 1e15 --format csv", "--help"])
def test_a_failed_write_is_status_1(binary_path, line):
    with open("/dev/full", "w") as full:
        result = subprocess.run([binary_path, *line.split()], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert re.fullmatch(b"crp: cannot write.*\n", result.stderr)


@pytest.mark.parametrize("option", ["--trace", "--format=csv"])
def test_a_closed_pipe_ends_it_quietly(binary_path, option):
    words = [binary_path, "1", "1", "0", "1e15", option]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")


def test_losing_the_reader_of_the_trace_is_no_success(binary_path):
    words = [binary_path, "1", "1", "0", "1e15", "--trace", "--format=csv"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        process.stderr.close()
        assert process.wait() == 1
