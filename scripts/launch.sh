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
    slurm)
      world_size=${SLURM_NTASKS:-$((${SLURM_JOB_NUM_NODES:-0} * ${SLURM_NTASKS_PER_NODE:-0}))}
      ((world_size > 0)) || fail "LAUNCHER=slurm needs a job with --ntasks-per-node, one for each GPU"
      if [[ -n ${SLURM_CPUS_PER_TASK:-} ]]; then # some versions of srun do not inherit it
        export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK OMP_NUM_THREADS=${OMP_NUM_THREADS:-$SLURM_CPUS_PER_TASK}
      fi
      ;;
    *) fail "LAUNCHER=$LAUNCHER is not one of local, torchrun, slurm" ;;
  esac
  if ((PROCESSES > 1)); then
    local share=$(($(bookkeeping processes count_cores) / PROCESSES))
    export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$((share > 0 ? share : 1))}
  fi
}

# Sets $batch to the flags that share an update among the processes, which gives the same tokens for
# each update however many they are. An update is $1 batches, each of $2 tokens and any $3 documents.
# It fails if a share could not hold $4 tokens.
# shellcheck disable=SC2034
share_update() {
  local batches_each=$((($1 + world_size - 1) / world_size))
  local steps=$((batches_each * BATCH_PARTS))
  local shares=$((world_size * steps))
  batch=(--max-tokens $(($1 * $2 / shares)) --update-freq "$steps")
  [[ -z $3 ]] || batch+=(--batch-size $((($1 * $3 + shares - 1) / shares)))
  (($1 * $2 / shares >= $4))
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
