# Each package carries the Linux builds that differ from its own, beside the binary. wavedeck sends them to other machines.
version: 2
project_name: wavedeck

before:
  hooks:
    - rm -rf .release
    - go run ./cmd/tools/manpages .release {{ .Version }} {{ .CommitDate }}

builds:
  - main: ./cmd/wavedeck
    env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    flags: [-trimpath]
    ldflags: -s -w -X github.com/wavedeck/wavedeck/cmd/cli.version={{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post: cp -p "{{ .Path }}" .release/wavedeck-{{ .Os }}-{{ .Arch }}

archives:
  - wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - { src: .release/man, dst: man }
      - { src: .release/completions, dst: completions }
      - src: &others .release/wavedeck-linux-{{ if eq .Os "darwin" }}*{{ else if eq .Arch "amd64" }}arm64{{ else }}amd64{{ end }}
        strip_parent: true

nfpms:
  - formats: [deb]
    description: &description Runs coding agents in git worktrees, and checks their work before it lands
    homepage: &homepage https://github.com/wavedeck/wavedeck
    maintainer: The wavedeck authors
    license: MIT
    section: devel
    dependencies: ["git (>= 1:2.38)"]
    recommends: [bubblewrap]
    bindir: /usr/lib/wavedeck
    contents:
      - { src: /usr/lib/wavedeck/wavedeck, dst: /usr/bin/wavedeck, type: symlink }
      - { src: *others, dst: /usr/lib/wavedeck/ }
      - { src: .release/man/man1/*, dst: /usr/share/man/man1 }
      - { src: .release/completions/wavedeck.bash, dst: /usr/share/bash-completion/completions/wavedeck }
      - { src: .release/completions/wavedeck.fish, dst: /usr/share/fish/vendor_completions.d/ }
      - { src: .release/completions/_wavedeck, dst: /usr/share/zsh/vendor-completions/ }
      - { src: LICENSE, dst: /usr/share/doc/wavedeck/copyright }
      - { src: "{README,CHANGELOG}.md", dst: /usr/share/doc/wavedeck }
      - { src: docs, dst: /usr/share/doc/wavedeck/docs }

brews:
  - description: *description
    homepage: *homepage
    license: MIT
    directory: Formula
    repository: { owner: wavedeck, name: homebrew-tap }
    skip_upload: true
    install: |
      libexec.install "wavedeck", *Dir["wavedeck-linux-*"]
      bin.install_symlink libexec/"wavedeck"
      man1.install Dir["man/man1/*"]
      bash_completion.install "completions/wavedeck.bash" => "wavedeck"
      fish_completion.install "completions/wavedeck.fish"
      zsh_completion.install "completions/_wavedeck"
    test: system bin/"wavedeck", "demo", "--headless"

release:
  github: { owner: wavedeck, name: wavedeck }

changelog:
  disable: true
