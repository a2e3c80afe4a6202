#!/usr/bin/env bash
# Installs servers and tools into .tools/ at the module root, without root.
# What is already there, or on PATH, is left alone. Safe to run several times at once.
#
# Usage: scripts/install-tools.sh mysql|mysql-VERSION|mysqldump|mariadb|galera|redis|chromium|kubernetes|etcd|golangci-lint|buf|format-1|drivers|typescript|python...
# shellcheck disable=SC2016 # quoted variables are expanded when a launcher runs
set -euo pipefail

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
drivers=${tools%/.tools}/test/drivers
typescript=${tools%/.tools}/sdk/typescript
conda=$(type -P micromamba mamba conda | head -n 1) || true
PATH=$PATH:/usr/sbin

die() {
	echo "$*" >&2
	exit 1
}

# quietly COMMAND... shows the command's output only if it fails.
quietly() {
	local out
	out=$("$@" 2>&1) || die "$out"$'\n'"$1 failed; fix the cause shown above and run this again."
}

# provides COMMAND PATTERN: some COMMAND on PATH reports a version that matches.
provides() {
	local path version
	while read -r path; do
		# shellcheck disable=SC2053 # the pattern is a glob
		version=$("$path" --version 2>&1) && [[ $version == $2 ]] && return
	done < <(type -aP "$1")
	return 1
}

has_typescript_packages() {
	[[ -x $tools/bin/with-node ]] && cmp -s "$typescript/package-lock.json" "$typescript/node_modules/installed-lock.json"
}

is_typescript_built() {
	[[ -e $tools/typescript-built && -e $typescript/dist/index.js ]] &&
		[[ ! $(find "$typescript/src" "$typescript/tsconfig.json" -newer "$tools/typescript-built") ]]
}

present() {
	case $1 in
	mysql) [[ -x $tools/bin/mysqld ]] || provides mysqld '!(*MariaDB*)' ;;
	mariadb) [[ -x $tools/bin/mariadbd ]] || provides mariadbd '*' || provides mysqld '*MariaDB*' ;;
	redis) [[ -x $tools/bin/redis-server ]] || provides redis-server '*' ;;
	chromium) [[ -x $tools/bin/chromium ]] || provides chromium '*' ;;
	golangci-lint) [[ -x $tools/bin/golangci-lint ]] || provides golangci-lint '*version 2.12.*' ;;
	kubernetes) [[ -x $tools/bin/kube-scheduler ]] || { provides kube-apiserver '*' && provides kube-controller-manager '*' && provides kube-scheduler '*'; } ;;
	mysql-[0-9]*) [[ -x $tools/$1/bin/mysqld && -e $tools/$1/installed ]] ;;
	galera) [[ -e $tools/galera/installed ]] ;;
	mysqldump) [[ -x $tools/bin/mysqldump ]] || provides mysqldump '!(*MariaDB*)' ;;
	format-1) [[ -x $tools/bin/taograph-format-1 ]] ;;
	drivers) [[ -x $tools/bin/drivers-node ]] && cmp -s "$drivers/package-lock.json" "$tools/drivers/package-lock.json" ;;
	typescript) has_typescript_packages && is_typescript_built ;;
	python) cmp -s "${tools%/.tools}/sdk/python/requirements-dev.txt" "$tools/python/requirements-dev.txt" ;;
	buf | etcd) [[ -x $tools/bin/$1 ]] || provides "$1" '*' ;;
	*) die "Unknown tool '$1': choose from mysql, mysql-VERSION, mysqldump, mariadb, galera, redis, chromium, kubernetes, etcd, golangci-lint, buf, format-1, drivers, typescript and python." ;;
	esac
}

# publish COMMAND LINE... writes the launcher .tools/bin/COMMAND. It appears last and
# atomically, so an install that was interrupted counts as absent.
publish() {
	local launcher=$tools/bin/$1
	shift
	printf '%s\n' '#!/bin/sh' 'tools=$(cd "$(dirname "$0")/.." && pwd)' "$@" >"$launcher.new"
	chmod +x "$launcher.new"
	mv "$launcher.new" "$launcher"
}

# from_conda NAME SPEC COMMAND...
from_conda() {
	[[ $conda ]] || die "Install micromamba, mamba or conda so that $2 can be fetched from conda-forge, or put $3 on PATH."
	rm -rf "${tools:?}/$1"
	quietly "$conda" create --yes --quiet --prefix "$tools/$1" --override-channels --channel conda-forge "$2"
	local command
	for command in "${@:3}"; do
		publish "$command" "exec \"\$tools/$1/bin/$command\" \"\$@\""
	done
}

# unpack_debs NAME PACKAGE... unpacks the packages, and the dependencies that this machine
# lacks, into .tools/NAME. Apt gets lists of its own: the system's may be absent or stale,
# and only root can refresh them.
unpack_debs() {
	local dest=$tools/$1 work=$tools/apt deb
	shift
	rm -rf "$dest" "$work"
	mkdir -p "$work/lists/partial" "$work/cache" "$work/debs"
	# Hooks from the system's configuration would act on the system's own cache.
	printf '#clear %s;\n' APT::Update::Pre-Invoke APT::Update::Post-Invoke APT::Update::Post-Invoke-Success >"$work/apt.conf"
	local apt=(apt-get --quiet --config-file "$work/apt.conf" -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache")
	quietly "${apt[@]}" update

	local plan missing
	plan=$("${apt[@]}" install --simulate --no-install-recommends "$@" 2>&1) ||
		die "$plan"$'\n'"Apt cannot provide $*; install it some other way and put it on PATH."
	missing=$(awk '$1 == "Inst" { print $2 }' <<<"$plan")
	# shellcheck disable=SC2086 # one package a word
	(cd "$work/debs" && quietly "${apt[@]}" download "$@" $missing)
	for deb in "$work"/debs/*.deb; do
		dpkg -x "$deb" "$dest"
	done
	rm -rf "$work"
}

# publish_deb NAME COMMAND LINE publishes a program that unpack_debs left in $root, which LINE runs.
publish_deb() {
	publish "$2" "root=\$tools/$1" \
		"for dir in \"\$root\"/lib/*-linux-* \"\$root\"/usr/lib/*-linux-* \"\$root\"/usr/lib/*-linux-*/pulseaudio; do" \
		"	export LD_LIBRARY_PATH=\"\$dir\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}\"" \
		"done" \
		"$3"
}

has_apt() { type -P apt-get >/dev/null && type -P dpkg >/dev/null; }

install_mariadb() {
	has_apt || die "Install MariaDB so that mariadbd is on PATH, or set TAOGRAPH_TEST_MARIADB to a mysql:// URL, or to 'off' to skip its tests."
	# The client package has my_print_defaults, which mariadb-install-db runs.
	unpack_debs mariadb mariadb-server-core mariadb-client-core
	# Its base folder is relative because it cannot take one with a space in its path.
	publish_deb mariadb mariadb-install-db 'cd "$root" && exec usr/bin/mariadb-install-db "$@" --basedir=./usr'
	publish_deb mariadb mariadbd 'exec "$root/usr/sbin/mariadbd" "$@" --basedir="$root/usr"'
}

install_galera() {
	has_apt || die "The tests on Galera need Debian's package galera-4, and so apt."
	unpack_debs galera galera-4
	touch "$tools/galera/installed"
}

install_redis() {
	if [[ ! $conda ]] && has_apt; then
		unpack_debs redis redis-server redis-tools
		publish_deb redis redis-server 'exec "$root/usr/bin/redis-server" "$@"'
	else
		from_conda redis redis-server redis-server
	fi
}

install_chromium() {
	has_apt || die "Put chromium on PATH, or set TAOGRAPH_TEST_CHROMIUM to the path of a Chrome, or to 'off' to skip the console's tests."
	# The headless build needs no desktop libraries. It does need a font.
	unpack_debs chromium chromium-headless-shell chromium-common fonts-dejavu-core
	echo '<fontconfig><dir prefix="relative">usr/share/fonts</dir><cachedir prefix="xdg">fontconfig</cachedir></fontconfig>' >"$tools/chromium/fonts.conf"
	publish_deb chromium chromium 'FONTCONFIG_FILE=$root/fonts.conf exec "$root/usr/lib/chromium/chromium-headless-shell" "$@"'
}

# install_format_1 builds the last release of format 1 from this repository's history.
install_format_1() {
	local commit=9139fd99a6ea370d076ff08d1e68cbc1dd7b855d root work=$tools/format-1
	root=$(cd "$(dirname "$0")/.." && pwd)
	local git=(git -C "$root")
	rm -rf "$work"
	mkdir -p "$work/source"
	if ! "${git[@]}" cat-file -e "$commit^{commit}" 2>/dev/null; then
		# A shallow clone lacks it. It is fetched into a repository of its own, which leaves the clone as it is.
		local origin
		origin=$("${git[@]}" remote get-url origin 2>/dev/null) || origin=
		git=(git -C "$root" --git-dir="$work/git")
		quietly git init --bare "$work/git"
		[[ $origin ]] && "${git[@]}" fetch --quiet --depth=1 "$origin" "$commit" ||
			die "The tests of the upgrade run the release at commit $commit, which neither this checkout nor its origin has." \
				"Use a full clone, or set TAOGRAPH_TEST_FORMAT_1 to that release's program, or to 'off' to skip those tests."
	fi
	"${git[@]}" archive "$commit" | tar -x -C "$work/source"
	GOWORK=off quietly go -C "$work/source" build -buildvcs=false -ldflags=-s -o "$work/taograph" ./cmd/taograph
	mv "$work/taograph" "$tools/bin/taograph-format-1"
	rm -rf "$work"
}

# need_node publishes with-node, which runs a command with Node.js and npm on PATH.
need_node() {
	if [[ ! -x $tools/node/bin/npm ]] && { ! provides node 'v[2-9][0-9].*' || ! type -P npm >/dev/null; }; then
		from_conda node nodejs=22 node
	fi
	publish with-node 'PATH=$tools/node/bin:$PATH NO_UPDATE_NOTIFIER=1 exec "$@"'
}

# install_drivers installs the npm packages of test/drivers. drivers-node is Node.js with those packages in reach.
install_drivers() {
	rm -rf "$tools/drivers" "$tools/bin/drivers-node"
	need_node
	mkdir "$tools/drivers"
	cp "$drivers"/{package.json,package-lock.json,.npmrc} "$tools/drivers"
	(cd "$tools/drivers" && quietly "$tools/bin/with-node" npm ci)
	publish drivers-node 'PATH=$tools/node/bin:$PATH NODE_PATH=$tools/drivers/node_modules exec node "$@"'
}

# install_typescript installs the tools of the TypeScript package, and builds it.
install_typescript() {
	if ! has_typescript_packages; then
		need_node
		(cd "$typescript" && quietly "$tools/bin/with-node" npm ci && cp package-lock.json node_modules/installed-lock.json)
	fi
	rm -rf "$typescript/dist"
	(cd "$typescript" && quietly "$tools/bin/with-node" npm run build)
	touch "$tools/typescript-built"
}

# install_python installs the tools of the Python package. From conda-forge they come with the oldest Python that it supports.
install_python() {
	local wanted=${tools%/.tools}/sdk/python/requirements-dev.txt
	rm -rf "$tools/python"
	if [[ $conda ]]; then
		# shellcheck disable=SC2046 # one package a word
		quietly "$conda" create --yes --quiet --prefix "$tools/python" --override-channels --channel conda-forge \
			python=3.10 pip $(sed 's/^build=/python-build=/' "$wanted")
	else
		quietly python3 -m venv "$tools/python"
		quietly "$tools/python/bin/python" -m pip install --disable-pip-version-check --requirement "$wanted"
	fi
	cp "$wanted" "$tools/python"
}

# lock holds .tools/lock until the script exits. macOS has Perl but no flock(1).
lock() {
	mkdir -p "$tools/bin"
	exec 9>"$tools/lock"
	if type -P flock >/dev/null; then
		flock 9
	else
		perl -MFcntl=:flock -e 'flock(STDOUT, LOCK_EX) or die "lock: $!\n"' >&9
	fi
}

shopt -s extglob
for tool in "$@"; do
	present "$tool" && continue
	lock
	present "$tool" && continue
	echo "Installing $tool into $tools" >&2
	case $tool in
	mysql) from_conda mysql mysql-server=8.4 mysqld ;;
	# These get no launcher, so that only the tests that ask for them find them.
	mysql-*) from_conda "$tool" "mysql-server=${tool#mysql-}" && touch "$tools/$tool/installed" ;;
	galera) install_galera ;;
	mysqldump) from_conda mysql-client mysql-client=8.4 mysqldump mysql ;;
	mariadb) install_mariadb ;;
	redis) install_redis ;;
	chromium) install_chromium ;;
	kubernetes) from_conda kubernetes kubernetes-server=1.34 kube-apiserver kube-controller-manager kube-scheduler ;;
	etcd) from_conda etcd etcd etcd ;;
	golangci-lint) from_conda golangci-lint golangci-lint=2.12 golangci-lint ;;
	buf) from_conda buf buf buf ;;
	format-1) install_format_1 ;;
	drivers) install_drivers ;;
	typescript) install_typescript ;;
	python) install_python ;;
	esac
done
