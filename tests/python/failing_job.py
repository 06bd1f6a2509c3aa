"""Run by each process of a job that test_failures.py starts: `failing_job.py DEVICE FAULT WAIT...`.

Process 1 has the fault where the others begin each wait in turn. Each process notes how its waits ended.
"""

import json
import os
import signal
import sys
import threading
from pathlib import Path

import numpy as np
from mpi4py import MPI

import wefft
from wefft.mpi4py_fft import PFFT, DistArray, newDistArray

device, fault, *names = sys.argv[1:]
world = MPI.COMM_WORLD
PROBLEM = wefft.Problem((7, 6, 4), "r2c")


def first_context():
    return lambda: wefft.Context.mpi(world, device)


def first_grid():
    return lambda: DistArray((8, 8))


def planning():
    context = wefft.Context.mpi(world, device)
    return lambda: wefft.Plan(context, PROBLEM)


def call():
    plan = wefft.Plan(wefft.Context.mpi(world, device), PROBLEM)
    u = plan.make_input()
    return lambda: (plan.forward(u), plan.context.synchronize())


def transform():
    fft = PFFT(world, PROBLEM.shape)
    u = newDistArray(fft, False)
    fft.forward(u)
    return lambda: fft.forward(u)


def first_transform():
    fft = PFFT(world, PROBLEM.shape)
    return lambda: fft.forward(np.ones(fft.shape(False)))


def next_grid():
    DistArray((8, 8))
    return lambda: PFFT(world, PROBLEM.shape)


def redistribution():
    array = DistArray((8, 8))
    return lambda: array.redistribute(0)


def gathering():
    array = DistArray((8, 8))
    return lambda: array.get((0, 0))


def own_barrier():
    DistArray((8, 8))
    return world.Barrier


def outcome_of(wait):
    if fault == "interrupt":
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        wait()
    except (wefft.LinkError, KeyboardInterrupt) as error:
        return f"{type(error).__name__}: {error}"
    return "no error"


# A process that a script has started in the background would ignore the signal.
signal.signal(signal.SIGINT, signal.default_int_handler)
waits = [globals()[name]() for name in names]
world.Barrier()
if world.rank != 1:
    Path(f"{world.rank}.json").write_text(json.dumps([outcome_of(wait) for wait in waits]))
if fault == "interrupt":
    if world.rank == 1:
        world.recv(source=0)
    else:
        world.send(None, 1)
elif world.rank == 1 and fault == "raise":
    raise ValueError("the input is missing")
elif world.rank == 1 and fault == "exit":
    sys.exit(0)
elif world.rank == 1 and fault == "finalize":
    MPI.Finalize()
