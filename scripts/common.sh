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
export PYTHON PYTHONSAFEPATH=1 PYTHONUTF8=1

# A stage runs under a process that, when it is told to stop, stops all that the stage has started.
[[ -n ${PGSUM_SUPERVISED:-} ]] ||
  PGSUM_SUPERVISED=yes exec "$PYTHON" -m pointer_generator_src.recipes processes supervise "$BASH" "$0" "$@"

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

# Takes the lock named $1 in $work, as a second run would write the same files.
lock_work() {
  if ! mkdir -p "$work" 2>/dev/null || [[ ! -w $work ]]; then
    fail "cannot write to $work; choose a folder that you can write to"
  fi
  exec 9>>"$work/.$1.lock"
  bookkeeping processes lock 9 "$work"
}

# A preset sets only what the environment has not. What it leaves out comes from `xsum`.
load_preset() {
  local file=$scripts/presets/$PRESET.sh
  [[ -f $file ]] || file=$PRESET
  [[ -f $file ]] || fail "PRESET=$PRESET is neither a file nor one of:" \
    "$(cd "$scripts/presets" && echo *.sh | sed 's/\.sh//g')"
  [[ $file == /* ]] || file=$PWD/$file
  preset_file=$file
  [[ -n ${PGSUM_SETTINGS_SHOWN:-} ]] || bookkeeping settings show "$PRESET" "$preset_file"
  set -a
  # shellcheck source=/dev/null
  source "$preset_file"
  # shellcheck source=scripts/presets/xsum.sh
  source "$scripts/presets/xsum.sh"
  set +a
}

# For the stages after the first: unless PRESET names one, they use the preset that it used.
open_work_folder() {
  use_work_folder "$1"
  [[ -f $prepared/stamp ]] || fail "$work holds no prepared data; run prepare.sh DATA WORK first"
  [[ ${PRESET:-auto} != auto ]] || PRESET=$(<"$prepared/preset")
  # Without the words that open its summaries, faithful mode would take some of them for names.
  [[ -f $prepared/bin/conventions.json ]] || export FAITHFUL=${FAITHFUL:-no}
  load_preset
  # shellcheck disable=SC2034
  read -r source_positions target_positions epoch_tokens usual_sentences most_sentences <"$prepared/sizes"
  if [[ -n $usual_sentences ]]; then pipeline=rewrite; else pipeline=whole; fi
}

# Sets $search to the preset's search settings, as flags for the pipeline or for the `task`.
# shellcheck disable=SC2034
choose_search() { read -ra search <<<"$(bookkeeping settings search_flags "${1:-$pipeline}")"; }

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
