# shellcheck shell=bash
# One run of fairseq-train within the training stage. It is sourced by train.sh.

: "${work:?}"
logs=() start='' own_flags=() # never the environment's
[[ $TENSORBOARD == no ]] || "$PYTHON" -m tensorboard.version 2>/dev/null ||
  fail "TensorBoard is not installed; run pip install tensorboard"

# After the failure in the log $1: if memory ran out, cuts each batch in two. Otherwise it stops.
shrink_batches() {
  grep -Eq 'out of memory' "$1" || stop_with_log fairseq-train "$work/train.log"
  rm "$1"
  BATCH_PARTS=$((BATCH_PARTS * 2))
  [[ ! ${own_flags[*]:-} =~ --(max-tokens|batch-size|update-freq) ]] ||
    fail "memory ran out; halve your --max-tokens or --batch-size, and double --update-freq"
  share_update "${update[@]:?}" ||
    fail "memory ran out, and a smaller batch could not hold the longest document; lower" \
      "MAX_SOURCE_TOKENS, choose a smaller model, or pass --checkpoint-activations"
  [[ $LAUNCHER == local ]] ||
    fail "memory ran out; run this again with BATCH_PARTS=$BATCH_PARTS, which keeps the tokens an update"
  echo "memory ran out; going on with BATCH_PARTS=$BATCH_PARTS, which keeps the tokens an update"
}

# Trains for $2 updates in the folder $1, unless that is done. Further arguments go to fairseq-train.
# $update has the arguments of share_update. If $start names a checkpoint, it starts from those
# weights, with a fresh optimizer. The user's $own_flags come last, and so they win.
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
  share_update "${update[@]:?}" || true # the stage has checked
  if bookkeeping stamps matches "$work/checkpoints/stamp" "${stamp:?}" &&
    bookkeeping stamps matches "$folder/finished" "$updates"; then
    echo "$folder is up to date"
  elif ((NODE_RANK > 0)); then # the first node looks after the files
    "${command[@]}" "${batch[@]:?}" ${own_flags[@]+"${own_flags[@]}"}
  else
    mkdir -p "$folder"
    rm -f "$folder/finished" "$folder/attempt.log"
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
      until "${command[@]}" "${batch[@]}" ${own_flags[@]+"${own_flags[@]}"} 2>&1 |
        tee -a "$work/train.log" "$folder/train.log" "$folder/attempt.log" |
        bookkeeping watching follow "$updates" "$hours" "$seconds"; do
        shrink_batches "$folder/attempt.log"
        bookkeeping checkpoints repair "$folder"
        read -r saved seconds <<<"$(bookkeeping checkpoints saved_progress "$folder")"
      done
    else
      echo "it has made all its updates already; to go on, raise EPOCHS or UPDATES"
    fi
    rm -f "$folder/start.weights" "$folder/attempt.log"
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
