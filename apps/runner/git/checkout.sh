# What the runner does in a seat's checkout. It runs in a sandbox, in the workspace: sh checkout.sh STEP ARGUMENT...
# ORIGIN and TEAM are the two read-only repositories, BASE is the base branch, and HANDLE is the worker's.
set -eu
export GIT_CEILING_DIRECTORIES="${PWD%/*}"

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

# By path, since a worker can change its remotes.
fetch_both() {
    git fetch --quiet --prune --no-auto-gc "$ORIGIN" '+refs/heads/*:refs/remotes/origin/*' &&
        git fetch --quiet --prune --no-auto-gc "$TEAM" '+refs/heads/*:refs/remotes/team/*'
}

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
    git init --quiet --template= --initial-branch="$1"
    mkdir -p .git/info .git/objects/info
    echo "$ORIGIN/objects" > .git/objects/info/alternates
    git config remote.origin.url "$ORIGIN"
    git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
    git config remote.team.url "$TEAM"
    git config remote.team.fetch '+refs/heads/*:refs/remotes/team/*'
    fetch_both
    git -c checkout.workers=0 checkout --quiet --no-track -B "$1" "${2:-origin/$BASE}"
    mark_start
    git config agentroom.complete true
}

is_checkout() { git config --local agentroom.complete >/dev/null 2>&1; }

# Leaves the command's status in $failed and its output in $said. Within an `if`, it would run on after an error.
attempt() {
    set +e
    said=$(set -e; "$@" 2>&1)
    failed=$?
    set -e
}

# The folder for each held thing keeps it as `content`, and the path that it goes back to.
open_box() {
    box=$(mktemp -d "$HOLDING/XXXXXXXX")
    printf %s "$1" > "$box/path"
}

# For a folder with a broken repository, or with files in the way. The seat gets its published branches back.
start_over() {
    open_box earlier-files/
    mkdir "$box/content"
    chmod -R u+rwX .
    find . -mindepth 1 -maxdepth 1 -exec mv {} "$box/content/" \;
    create "$1" "$(git --git-dir="$TEAM" rev-parse --quiet --verify "refs/heads/$HANDLE/$1" || true)"
    git fetch --quiet --no-auto-gc --update-head-ok "$TEAM" "refs/heads/$HANDLE/*:refs/heads/*"
    echo "note Your folder was not a usable checkout, so it was made anew, with your published branches."
    echo "note A person can restore what it held, as earlier-files, under Changes, Storage."
}

move_on() {
    fetch_both
    lift_files
    if [ "$2" = yes ]; then leave_for "$1" "origin/$BASE"; else follow_base "$1"; fi
}

# The project's files are in $GIVEN/setup, by number, and `paths` lists them. Git must never offer to commit one.
place_files() {
    number=-1
    while IFS= read -r path; do
        number=$((number + 1))
        [ -z "$(git --literal-pathspecs ls-files --unmerged -- "$path")" ] || continue
        if ! grep -qsxF "/$path" .git/info/exclude; then
            # Whatever git could not give back.
            if [ -f "./$path" ] && [ -n "$(git --literal-pathspecs status --porcelain -uall --ignored -- "$path")" ]; then
                open_box "$path"
                mv "./$path" "$box/content"
            fi
            mkdir -p .git/info
            echo "/$path" >> .git/info/exclude
        fi
        git update-index --skip-worktree -- "$path" 2>/dev/null || true
        if [ -L "./$path" ] || ! cmp -s "$GIVEN/setup/$number" "./$path"; then
            { mkdir -p "$(dirname "./$path")" && rm -f "./$path" && cat "$GIVEN/setup/$number" > "./$path"; } ||
                echo "note The project's file $path could not be written."
        fi
    done < "$GIVEN/setup/paths"
}

# Git refuses to update a tracked file that one of the project's files covers.
lift_files() {
    while IFS= read -r path; do
        case $(git --literal-pathspecs ls-files -t -- "$path") in S*) rm -f "./$path" ;; esac
    done < "$GIVEN/setup/paths"
}

step=$1
shift
case $step in
prepare)
    branch=$1 moves=$2 start=$3
    if is_checkout; then
        rm -f .git/index.lock .git/HEAD.lock # Left by a turn that was cut off, as none is running.
        # Only the worker can mend what is in the way, so its turn must start.
        attempt move_on "$branch" "$moves"
        if [ "$failed" != 0 ]; then
            echo stayed
            echo "note Your checkout could not move to the newest base, for $branch. Mend that first. Git said:"
            printf '%s\n' "$said" | tail -n 8 | sed 's/^/note /'
        fi
    else
        failed=1 said=
        [ -e .git ] || [ -L .git ] || attempt create "$branch" "$start"
        [ "$failed" = 0 ] || [ -z "$start" ] || refuse "$said"
        [ "$failed" = 0 ] || start_over "$branch"
        echo new
    fi
    place_files
    echo "branch $(current)"
    ;;
start)
    fetch_both
    trap 'place_files >&2' EXIT
    lift_files
    for candidate in "team/$1" "origin/$1" "$1"; do
        if git show-ref --quiet --verify "refs/remotes/$candidate"; then
            [ "$3" = yes ] || ! git show-ref --quiet --verify "refs/heads/$2" ||
                refuse "You have a branch $2 already. Choose another name."
            leave_for "$2" "refs/remotes/$candidate"
            exit
        fi
    done
    refuse "There is no branch $1. There are: $(git for-each-ref --count=40 --sort=-committerdate --format='%(refname:strip=3)' refs/remotes | tr '\n' ' ')"
    ;;
update)
    fetch_both
    trap 'place_files >&2' EXIT
    lift_files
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
    for path in "$@"; do
        [ -z "$(git --literal-pathspecs ls-files -- "$path")" ] || refuse "$path is tracked by git."
        [ -e "./${path%/}" ] || [ -L "./${path%/}" ] || continue # It went with its folder.
        open_box "$path"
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
    [ "$(git worktree list --porcelain | grep -c '^worktree ')" = 1 ] || refuse "It has other worktrees, which may hold work."
    ! git ls-files -v | sed -n 's/^[Sa-z] //p' | grep -qvxFf "$GIVEN/setup/paths" || refuse "It has files whose changes git is told to overlook."
    unmerged=$(git rev-list --ignore-missing -1 HEAD --branches --not "origin/$BASE" "$@")
    [ -z "$unmerged" ] || refuse "It has commits that are not merged."
    chmod -R u+w .
    find . -mindepth 1 -delete
    ;;
esac
