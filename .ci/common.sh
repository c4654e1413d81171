# shellcheck shell=bash
# Sourced by the other scripts here.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/wavedeck-ci

# A script that names other tags gets the slow tests through those.
GOFLAGS="$(go env GOFLAGS) -tags=slow"
export GOFLAGS

step() { printf '\n== %s (at %d s)\n' "$1" $SECONDS; }

# conda_install FOLDER PROGRAM SPEC installs a conda-forge package as $tools/FOLDER/bin/PROGRAM, unless that exists.
# It fails on a machine that has no micromamba.
conda_install() {
	[ -x "$tools/$1/bin/$2" ] || micromamba create -qy -p "$tools/$1" --override-channels -c conda-forge "$3"
}

install_kubernetes() {
	conda_install etcd-3.4.16 etcd etcd=3.4.16
	conda_install kubectl-1.34.3 kubectl kubernetes-client=1.34.3
	conda_install kubernetes-1.34.3 kube-apiserver kubernetes-server=1.34.3
}

# install_github_descriptions installs GitHub's published descriptions of its APIs, to which the tests then hold the client and the fake.
install_github_descriptions() {
	export GITHUB_DESCRIPTIONS=$tools/github-descriptions
	npm install --silent --ignore-scripts --prefix "$GITHUB_DESCRIPTIONS" @octokit/openapi@24.0.0 @octokit/graphql-schema@16.0.0
}

# install_gitlab_client downloads the source of GitLab's own Go client, to which the tests then hold the client and the fake.
install_gitlab_client() {
	local module=gitlab.com/gitlab-org/api/client-go/v3@v3.40.0
	(cd / && go mod download $module)
	GITLAB_CLIENT=$(go env GOMODCACHE)/$module
	export GITLAB_CLIENT
}
