# shellcheck shell=bash
# How a stage spreads over processes, GPUs and nodes. It is sourced after common.sh.
# docs/scale.md describes the variables.

: "${scripts:?}"

# Sets $gpus and PROCESSES, both for this node, and $world_size. A local run starts at most $1.
choose_processes() {
  gpus=$(bookkeeping processes count_gpus)
  : "${PROCESSES:=$((gpus > 0 ? gpus : 1))}"
  if ! [[ $PROCESSES =~ ^[1-9][0-9]*$ ]] || ((gpus > 0 && PROCESSES > gpus)); then
    fail "PROCESSES=$PROCESSES must be at least 1, and at most the number of GPUs if there are any"
  fi
  case $LAUNCHER in
    local)
      PROCESSES=$((PROCESSES < $1 ? PROCESSES : $1))
      world_size=$PROCESSES
      ;;
    torchrun) world_size=$((NODES * PROCESSES)) ;;
    slurm) world_size=${SLURM_NTASKS:?LAUNCHER=slurm needs a job with one task for each GPU} ;;
    *) fail "LAUNCHER=$LAUNCHER is not one of local, torchrun, slurm" ;;
  esac
  if ((PROCESSES > 1)); then
    local share=$(($(getconf _NPROCESSORS_ONLN) / PROCESSES))
    export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$((share > 0 ? share : 1))}
  fi
}

# fairseq-train, in $world_size processes.
fairseq-train() {
  local flags=(--distributed-world-size "$world_size")
  if ((world_size == 1)); then
    "$PYTHON" -u "$scripts/start_fairseq.py" train "${flags[@]}" "$@"
    return
  fi
  ((gpus > 0)) || flags+=(--cpu --distributed-backend gloo --ddp-backend legacy_ddp)
  local rank=("$BASH" "$scripts/rank.sh" "${flags[@]}" "$@")
  case $LAUNCHER in
    local) bookkeeping processes in_parallel "$PROCESSES" "${rank[@]}" ;;
    torchrun)
      "$PYTHON" -m torch.distributed.run --nnodes "$NODES" --node-rank "$NODE_RANK" \
        --nproc-per-node "$PROCESSES" --master-addr "${MASTER_ADDR:-127.0.0.1}" \
        --master-port "${MASTER_PORT:-29500}" --no-python "${rank[@]}"
      ;;
    slurm)
      # A batch script runs on the job's first node, and so does the first task.
      MASTER_ADDR=${MASTER_ADDR:-$(hostname)} MASTER_PORT=${MASTER_PORT:-29500} \
        srun --kill-on-bad-exit "${rank[@]}"
      ;;
  esac
}
