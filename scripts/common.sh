# shellcheck shell=bash
# What the four stages share. It is sourced, not run.
set -euo pipefail

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

fail() {
  echo "error: $*" >&2
  exit 2
}

if [[ -d $scripts/../pointer_generator_src ]]; then # a checkout, not an installed wheel
  export PYTHONPATH="${scripts%/*}${PYTHONPATH:+:$PYTHONPATH}"
  [[ -n ${PYTHON:-} || ! -x $scripts/../.venv/bin/python ]] || PYTHON=${scripts%/*}/.venv/bin/python
fi
: "${PYTHON:=python3}"
# A pointer_generator_src in the current folder, such as the example's, must not shadow ours.
export PYTHONSAFEPATH=1 PYTHONUTF8=1

# A stage runs under a process that, when it is told to stop, stops all that the stage has started.
[[ -n ${PGSUM_SUPERVISED:-} ]] ||
  PGSUM_SUPERVISED=yes exec "$PYTHON" -m pointer_generator_src.recipes supervise "$BASH" "$0" "$@"

# Every command comes from the one Python, whatever is on PATH.
bookkeeping() { "$PYTHON" -m pointer_generator_src.recipes "$@"; }
pgsum() { "$PYTHON" -m pointer_generator_src.cli "$@"; }
preprocess.py() { "$PYTHON" -m pointer_generator_src.text.preprocess "$@"; }
postprocess.py() { "$PYTHON" -m pointer_generator_src.text.postprocess "$@"; }
fairseq-preprocess() { "$PYTHON" "$scripts/start_fairseq.py" preprocess "$@"; }
fairseq-interactive() { "$PYTHON" "$scripts/start_fairseq.py" interactive "$@"; }

# Sets $work and $prepared.
use_work_folder() {
  # fairseq reads a colon as a separator between paths.
  [[ $1 != *:* ]] || fail "fairseq cannot use a path with a colon ($1); choose another folder"
  work=$1
  [[ $work != -* ]] || work=./$work
  prepared=$work/prepared
}

# Takes the lock named $1 in $work until this stage and all that it started have ended. A second run
# would write the same files. Without flock, or on a file system that has no locks, nothing is taken.
lock_work() {
  if ! mkdir -p "$work" 2>/dev/null || [[ ! -w $work ]]; then
    fail "cannot write to $work; choose a folder that you can write to"
  fi
  command -v flock >/dev/null || return 0
  exec 9>>"$work/.$1.lock"
  # Processes that were just killed take a moment to go.
  flock --wait 3 --conflict-exit-code 75 9 2>/dev/null || (($? != 75)) ||
    fail "another run is working in $work; wait for it, or stop it"
}

count_gpus() {
  if command -v nvidia-smi >/dev/null || [[ -e /dev/nvidiactl || -e /dev/kfd ]]; then
    "$PYTHON" -c 'import torch; print(torch.cuda.device_count())'
  else
    echo 0 # without two seconds of importing torch
  fi
}

# For PRESET=auto. xsum makes 20,000 large updates, which only GPUs and a large corpus can use.
choose_preset() {
  local pairs words
  read -r pairs words < <(wc -lw <"$1")
  if ((pairs >= 100000 && words >= 30000000)) && (($(count_gpus) > 0)); then
    PRESET=xsum
  else
    PRESET=small
  fi
}

# A preset sets only what the environment has not. What it leaves out comes from `xsum`.
load_preset() {
  local file=$scripts/presets/$PRESET.sh
  [[ -f $file ]] || file=$PRESET
  [[ -f $file ]] || fail "PRESET=$PRESET is neither a file nor one of:" \
    "$(cd "$scripts/presets" && echo *.sh | sed 's/\.sh//g')"
  [[ $file == /* ]] || file=$PWD/$file
  preset_file=$file
  [[ -n ${PGSUM_SETTINGS_SHOWN:-} ]] || bookkeeping show-settings "$PRESET" "$preset_file"
  # shellcheck source=/dev/null
  source "$preset_file"
  # shellcheck source=scripts/presets/xsum.sh
  source "$scripts/presets/xsum.sh"
}

# For the stages after the first: unless PRESET names one, they use the preset that it used.
open_work_folder() {
  use_work_folder "$1"
  [[ -f $prepared/stamp ]] || fail "$work holds no prepared data; run prepare.sh DATA WORK first"
  [[ ${PRESET:-auto} != auto ]] || PRESET=$(<"$prepared/preset")
  load_preset
}

# A stamp is a text file that lists what a result was made from: the stamp of the stage before,
# then the stage's own settings. It is written last, so it also says that the result is whole.
stamp_matches() { [[ -f $1 && $(<"$1") == "$2" ]]; }
stamp_follows() { [[ -f $1 && $(<"$1") == "$(<"$2")"$'\n'* ]]; }
write_stamp() {
  printf '%s\n' "$2" >"$1.partial"
  mv "$1.partial" "$1"
}

forget_summaries() { rm -f "$work"/{summaries.txt,summaries.stamp,scores.json}; }

# Sets $search, the preset's search settings as pgsum's flags.
choose_search() {
  search=(
    --beam "$BEAM" --min-length "$MIN_LENGTH" --max-length "$MAX_LENGTH" --diversity "$DIVERSITY"
    --length-penalty "$LENGTH_PENALTY" --no-repeat-ngram-size "$NO_REPEAT_NGRAM_SIZE"
  )
  [[ ! -f $prepared/bin/train.sentences || $RERANK == no ]] || search+=(--rerank)
}

# Copies a tokenizer's files from one folder to another.
copy_tokenizer() {
  local name
  for name in tokenizer.json pieces.model byte-pairs.json conventions.json; do
    [[ ! -f $1/$name ]] || cp "$1/$name" "$2"
  done
}

# fairseq is talkative, so its output goes to a log, whose end is shown if the command fails.
stop_with_log() {
  if (($(df -Pk "$work" | awk 'END { print $4 }') < 64)); then
    fail "$1 failed because the disk is full; free some space, then run this again"
  fi
  tail -n 12 "$2" | cut -c1-300 >&2
  fail "$1 failed; its whole output is in $2"
}

# The checkpoint that did best on validation, or the last one if validation was turned off. It is
# from the phase in the subfolder $1, by default the one that training ended with.
best_checkpoint() {
  local folder=$work/checkpoints best
  folder+=/${1:-$(cat "$folder/phase" 2>/dev/null || echo .)}
  best=$folder/checkpoint_best.pt
  if [[ -f $best ]]; then echo "$best"; else echo "$folder/checkpoint_last.pt"; fi
}
