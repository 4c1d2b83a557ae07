# What the runner does in a seat's checkout. It runs in a sandbox, in the workspace: sh checkout.sh STEP ARGUMENT...
# ORIGIN and TEAM are the two read-only repositories, and BASE is the base branch.
set -eu

current() { git symbolic-ref --quiet --short HEAD || true; }
is_dirty() { [ -n "$(git status --porcelain --untracked-files=normal)" ]; }
refuse() { echo "$1" >&2; exit 1; }
mark_start() { git config "branch.$(current).agentroomStart" "$(git rev-parse HEAD)"; }

# Uncommitted work stays with the branch that it was done on.
leave_for() {
    [ "$(current)" != "$1" ] || return 0
    [ -z "$(git ls-files --unmerged)" ] || refuse "A merge with conflicts is unfinished. Resolve and commit it first."
    [ -n "$(current)" ] || git switch --quiet --create "detached-$(git rev-parse --short HEAD)"
    if is_dirty; then
        git add --all
        git commit --quiet --no-verify --message "Keep uncommitted work"
    fi
    if git show-ref --quiet --verify "refs/heads/$1"; then
        git switch --quiet "$1"
    else
        git switch --quiet --no-track --create "$1" "$2"
        mark_start
    fi
}

fetch_both() { git fetch --quiet --prune --no-auto-gc --multiple origin team; }

# Once its commits are in the base, the seat moves on. With none yet, it keeps up with the base.
follow_base() {
    if git merge-base --is-ancestor HEAD "origin/$BASE" && ! is_dirty; then
        if [ "$(git config "branch.$(current).agentroomStart")" = "$(git rev-parse HEAD)" ]; then
            git merge --quiet --ff-only "origin/$BASE"
            mark_start
        else
            leave_for "$1" "origin/$BASE"
        fi
    fi
}

create() {
    git init --quiet --template=
    mkdir -p .git/info .git/objects/info
    echo "$ORIGIN/objects" > .git/objects/info/alternates
    git config remote.origin.url "$ORIGIN"
    git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
    git config remote.team.url "$TEAM"
    git config remote.team.fetch '+refs/heads/*:refs/remotes/team/*'
    fetch_both
    git -c checkout.workers=0 checkout --quiet --no-track -B "$1" "origin/$BASE"
    mark_start
}

# The project's files are in $GIVEN/setup, by number. Git must never offer to commit one.
place_files() {
    number=0
    for path in "$@"; do
        grep -qsxF "/$path" .git/info/exclude || echo "/$path" >> .git/info/exclude
        git update-index --skip-worktree -- "$path" 2>/dev/null || true
        mkdir -p "$(dirname "./$path")"
        cmp -s "$GIVEN/setup/$number" "./$path" || cat "$GIVEN/setup/$number" > "./$path"
        number=$((number + 1))
    done
}

step=$1
shift
case $step in
prepare)
    branch=$1 moves=$2
    shift 2
    if ! git rev-parse --quiet --verify HEAD >/dev/null 2>&1 || ! git config remote.team.url >/dev/null; then
        create "$branch"
        echo new
    else
        fetch_both
        if [ "$moves" = yes ]; then leave_for "$branch" "origin/$BASE"; else follow_base "$branch"; fi
    fi
    place_files "$@"
    current
    ;;
start)
    fetch_both
    for candidate in "team/$1" "origin/$1" "$1"; do
        if git show-ref --quiet --verify "refs/remotes/$candidate"; then
            ! git show-ref --quiet --verify "refs/heads/$2" || refuse "You have a branch $2 already. Choose another name."
            leave_for "$2" "refs/remotes/$candidate"
            exit
        fi
    done
    refuse "There is no branch $1. There are: $(git for-each-ref --count=40 --sort=-committerdate --format='%(refname:strip=3)' refs/remotes | tr '\n' ' ')"
    ;;
update)
    fetch_both
    [ -z "$(git status --porcelain --untracked-files=no)" ] || refuse "Commit your changes first."
    git merge --quiet --no-edit --no-verify "origin/$BASE" >&2 || git diff --name-only --diff-filter=U | grep .
    ;;
current)
    current
    ;;
uncommitted)
    # With an index and an object folder of its own, git can list new files too and leave the checkout as it is.
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cp .git/index "$scratch/index"
    mkdir "$scratch/objects"
    export GIT_INDEX_FILE="$scratch/index" GIT_OBJECT_DIRECTORY="$scratch/objects" GIT_ALTERNATE_OBJECT_DIRECTORIES="$PWD/.git/objects"
    git add --all --intent-to-add
    git diff --no-color --no-ext-diff --no-textconv HEAD
    ;;
size)
    du -sk . "$HOME" "$HOLDING" 2>/dev/null | awk '{ total += $1 } END { print total }'
    ;;
junk)
    git ls-files -z --others --ignored --exclude-standard --directory
    git ls-files -z --others --exclude-standard --directory --no-empty-directory
    ;;
hold)
    # The folder for each keeps what was moved, and the path that it came from.
    for path in "$@"; do
        [ -z "$(git --literal-pathspecs ls-files -- "$path")" ] || refuse "$path is tracked by git."
        box=$(mktemp -d "$HOLDING/XXXXXXXX")
        printf %s "$path" > "$box/path"
        mv "./${path%/}" "$box/content"
    done
    ;;
held)
    for box in "$HOLDING"/*; do
        [ ! -e "$box/path" ] || printf '%s:%s\0' "${box##*/}" "$(cat "$box/path")"
    done
    ;;
restore)
    for entry in "$@"; do
        box="$HOLDING/${entry%%:*}" path=${entry#*:}
        path="./${path%/}"
        { [ ! -e "$path" ] && [ ! -L "$path" ]; } || refuse "$path exists again, so the held one stays where it is."
        mkdir -p "$(dirname "$path")"
        mv "$box/content" "$path"
        rm "$box/path"
        rmdir "$box"
    done
    ;;
reclaim)
    # The arguments are commits that count as merged.
    fetch_both
    ! is_dirty || refuse "It has uncommitted work."
    [ -z "$(git stash list)" ] || refuse "It has stashed work."
    unmerged=$(git rev-list --ignore-missing -1 HEAD --branches --not "origin/$BASE" "$@")
    [ -z "$unmerged" ] || refuse "It has commits that are not merged."
    chmod -R u+w .
    find . -mindepth 1 -delete
    ;;
esac
