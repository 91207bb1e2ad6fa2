# shellcheck shell=bash
# Looking after WORK/checkpoints between runs. It is sourced by train.sh.

# fairseq writes one checkpoint atomically and then copies it to the other names, so a run that was
# killed may leave half a copy in the folder $1. The newest numbered checkpoint is the original.
repair_checkpoints() {
  local copy original='' file
  for file in "$1"/checkpoint_{[0-9]*,best}.pt; do
    if [[ -z $original || $file -nt $original ]] && is_whole "$file"; then original=$file; fi
  done
  for copy in "$1"/checkpoint_{best,last}.pt; do
    if [[ -f $copy && -n $original ]] && ! is_whole "$copy"; then cp "$original" "$copy"; fi
  done
}
is_whole() { "$PYTHON" -m zipfile --list "$1" &>/dev/null; }

# The updates that the run in the folder $1 has saved.
saved_updates() {
  [[ -f $1/checkpoint_last.pt ]] && "$PYTHON" -c 'import sys, torch
print(torch.load(sys.argv[1], "cpu", weights_only=False, mmap=True)["optimizer_history"][-1]["num_updates"])' \
    "$1/checkpoint_last.pt" 2>/dev/null || echo 0
}

# Copies the checkpoint $1 to $2 without its training time, which fairseq would count against the
# time limit of a phase that starts from it.
copy_without_clock() {
  "$PYTHON" -c 'import sys, torch
state = torch.load(sys.argv[1], "cpu", weights_only=False, mmap=True)
state["extra_state"]["previous_training_time"] = 0
state.pop("last_optimizer_state", None)
torch.save(state, sys.argv[2])' "$1" "$2" 2>>"${work:?}/train.log" || stop_with_log "copying $1" "$work/train.log"
}

# Whether the run in the folder $1 has the stamp $2 and was to make at most $3 updates.
can_resume() { stamp_matches "$1/stamp" "$2" && (($(<"$1/updates") <= $3)); }

# Makes WORK/checkpoints the folder of the run with the stamp $1 and $2 updates. Checkpoints from
# other data or settings are never resumed, and never deleted.
claim_checkpoints() {
  local folder=$work/checkpoints number=1 earlier
  if ! can_resume "$folder" "$@"; then
    forget_summaries
    if [[ -f $folder/stamp && -z $(find "$folder" -name '*.pt') ]]; then
      rm -r "$folder" # that run failed before it saved anything
    elif [[ -e $folder ]]; then
      while [[ -e $folder.$number ]]; do number=$((number + 1)); done
      mv "$folder" "$folder.$number"
      echo "the data or settings have changed; the earlier run is now in $folder.$number"
    fi
    for earlier in "$folder".[0-9]*; do
      if [[ ! -e $folder ]] && can_resume "$earlier" "$@"; then
        mv "$earlier" "$folder"
        echo "going back to the run in $earlier, which has these settings"
      fi
    done
  fi
  mkdir -p "$folder"
  # With these, `pgsum export --data` can take this folder after the prepared data has changed.
  cp "${prepared:?}/bin/dict.src.txt" "$folder"
  copy_tokenizer "$prepared/bin" "$folder"
  write_stamp "$folder/updates" "$2"
  write_stamp "$folder/stamp" "$1"
}
