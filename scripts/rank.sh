#!/usr/bin/env bash
# One process of a distributed fairseq-train, under torchrun, srun or our own launcher.
# The rank is spelled out because fairseq's own detection fails without a GPU.
set -euo pipefail

device=${LOCAL_RANK:-$SLURM_LOCALID}
[[ ${CUDA_VISIBLE_DEVICES:-,} == *,* ]] || device=0 # the scheduler gave this task one GPU

exec "${PYTHON:-python3}" -u "$(dirname "${BASH_SOURCE[0]}")/start_fairseq.py" train "$@" \
  --distributed-init-method env:// --distributed-no-spawn \
  --distributed-rank "${RANK:-$SLURM_PROCID}" --device-id "$device"
