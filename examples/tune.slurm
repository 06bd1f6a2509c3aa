#!/usr/bin/env bash
# Runs a tuning sweep within one allocation, and writes PREFIX.csv and PREFIX.html:
#
#   sbatch examples/tune.slurm examples/sweep.json results/sweep
#
# Ask for as many tasks as the file's largest rank count, and for somewhat more time than its cases times its budget.
# If the job is cut short, submit it again with the same arguments: it goes on where it stopped.
#
#SBATCH --job-name=wefft-tune
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --exclusive
#SBATCH --time=00:40:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

if (($# != 2)); then
  echo "usage: sbatch tune.slurm SWEEP.json PREFIX" >&2
  exit 2
fi
sweep=$1
prefix=$2
mkdir -p -- "$(dirname -- "$prefix")"

# Load the modules that wefft was built with here. Winners go to WEFFT_TUNING_DIR, or else to
# ~/.local/share/wefft/tuning; the jobs that are to use them must see the same folder.

# A case of N ranks runs on the first N tasks, so they fill one node before the next. Each task sees all of its node's
# GPUs, which peer stores need, and compiles on its spare cores. Add --mpi=pmix if that is not the site's default.
srun --distribution=block --gpu-bind=none --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=1 \
  "${WEFFT:-wefft}" tune --sweep "$sweep" --output "$prefix" --device gpu --timeout 300
