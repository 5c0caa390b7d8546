#!/usr/bin/env bash
# Ranks a data set within one Slurm job, with no lasting daemon, no root and no internet:
#
#   hackd fetch --weights-dir ~/hack-weights    # once, on a node that has internet
#   HACK_WEIGHTS_DIR=~/hack-weights sbatch --gres=gpu:1 rank.sbatch photos results [training options]
#
# If Slurm requeues the job, training goes on from where it was.
#SBATCH --job-name=hack-rank
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

source=${1:?usage: sbatch rank.sbatch SOURCE OUT [training options]}
out=${2:?usage: sbatch rank.sbatch SOURCE OUT [training options]}
mkdir -p "$out"

# A daemon for this job alone, on a socket that only its owner can reach. Its folder holds the model,
# and a copy of the images.
private=$(mktemp --directory)
export HACK_SERVER=unix:$private/socket
hackd --data-dir "$out/store-$SLURM_JOB_ID" --listen "$HACK_SERVER" \
  --cores "$SLURM_CPUS_ON_NODE" ${SLURM_MEM_PER_NODE:+--memory "${SLURM_MEM_PER_NODE}MiB"} &
daemon=$!
trap 'kill "$daemon"; wait; rm -r "$private"' EXIT
until hackctl health &>/dev/null; do
  kill -0 "$daemon"
  sleep 0.5
done

if ! hackctl job show 1 &>/dev/null; then
  hackctl dataset submit "$source" --name images
  hackctl train images --detach "${@:3}"
fi
hackctl job watch 1
hackctl ranking images --format csv >"$out/ranking.csv"
hackctl report images --out "$out/report.html"
