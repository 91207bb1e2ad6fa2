# shellcheck shell=bash
# One run of fairseq-train within the training stage. It is sourced by train.sh.

: "${work:?}"
logs=() start='' # never the environment's
[[ $TENSORBOARD == no ]] || "$PYTHON" -m tensorboard.version 2>/dev/null ||
  fail "TensorBoard is not installed; run pip install tensorboard"

# Trains for $2 updates in the folder $1, unless that is done. Further arguments go to fairseq-train.
# If $start names a checkpoint, it starts from those weights, with a fresh optimizer.
train_phase() {
  local folder=$1 updates=$2 limit="$2 updates" saved seconds
  local command=(
    fairseq-train "${prepared:?}/bin" --user-dir "$(pgsum user-dir)" --save-dir "$folder"
    --max-update "$updates" --num-workers $((${gpus:?} > 0)) --log-format simple --log-interval 10
  )
  [[ $TENSORBOARD == no ]] || command+=(--tensorboard-logdir "$work/tensorboard/${folder##*/}")
  local from=$start
  [[ -z $from || ${hours:?} == 0 ]] || from=$folder/start.weights
  command+=(${from:+--finetune-from-model "$from"} "${@:3}")
  if bookkeeping stamps matches "$work/checkpoints/stamp" "${stamp:?}" &&
    bookkeeping stamps matches "$folder/finished" "$updates"; then
    echo "$folder is up to date"
  elif ((NODE_RANK > 0)); then # the first node looks after the files
    "${command[@]}"
  else
    mkdir -p "$folder"
    rm -f "$folder/finished"
    bookkeeping stamps forget_summaries "$work"
    bookkeeping checkpoints repair "$folder"
    [[ $from == "$start" ]] || bookkeeping checkpoints copy_without_clock "$start" "$from"
    [[ $hours == 0 ]] || limit="at most $limit or $MINUTES minutes"
    echo "training for $limit in ${world_size:?} process(es); the log is $work/train.log"
    [[ $hours != 0 ]] || ((gpus > 0 || updates * BATCHES_PER_UPDATE < 100000)) ||
      echo "warning: without a GPU this will take weeks; the small preset takes minutes" >&2
    # Resumed at its last update, fairseq would make one more. Other nodes are waiting for it, though.
    read -r saved seconds <<<"$(bookkeeping checkpoints saved_progress "$folder")"
    if ((NODES > 1 || saved < updates)); then
      "${command[@]}" 2>&1 | tee -a "$work/train.log" "$folder/train.log" |
        bookkeeping watching follow "$updates" "$hours" "$seconds" ||
        stop_with_log fairseq-train "$work/train.log"
    else
      echo "it has made all its updates already; to go on, raise EPOCHS or UPDATES"
    fi
    rm -f "$folder/start.weights"
    bookkeeping stamps write "$folder/finished" "$updates"
  fi
  if grep -Eqs '\| INFO \| (train|valid).*num_updates' "$folder/train.log"; then logs+=("$folder/train.log"); fi
}

# Draws the phases that this run went through, unless nothing has happened since it last did.
draw_curves() {
  ((${#logs[@]})) || return 0
  [[ -f $work/curves.png && -f $work/summaries.stamp ]] ||
    pgsum plot "${logs[@]}" --out "$work/curves.png" --overwrite
  echo "the learning curves are in $work/curves.png"
}
