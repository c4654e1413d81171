package verify

import (
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

var (
	// commandPrefixes are the keywords and wrapper programs that may come before a command's name.
	commandPrefixes = strings.Fields(`! { if then else elif while until do exec command env time timeout nice nohup
		setsid stdbuf xvfb-run npx uv poetry pipenv bundle run`)
	shells       = strings.Fields("sh bash dash zsh ksh fish . source")
	interpreters = strings.Fields("python node ruby perl php lua deno bun tsx ts-node pwsh Rscript")
	// noScriptOptions make an interpreter run other code, or only read the file.
	noScriptOptions = strings.Fields("-c -e -m --check --eval --test")
)

// scriptsRunBy returns the paths that a shell command, started in dir, runs as
// programs or gives to an interpreter. A file that it only reads is not one:
// "grep -q ok notes.txt" leaves the notes to the worker.
func scriptsRunBy(command, dir string) (scripts []string) {
	dirs := []string{dir}
	for _, simple := range simpleCommands(command) {
		words, _ := shellquote.Split(simple)
		for i, word := range words {
			if before, _, redirects := strings.Cut(word, ">"); redirects {
				words = append(words[:i], before)
				break
			}
		}
		if words = dropPrefixes(words); len(words) == 0 {
			continue
		}
		// A cd may be in a subshell, so every folder so far stays possible.
		for _, dir := range dirs[:min(len(dirs), 32)] {
			if words[0] == "cd" && len(words) > 1 {
				dirs = append(dirs, path.Join(dir, words[1]))
			}
			if strings.Contains(words[0], "/") {
				scripts = append(scripts, within(dir, words[0]))
			}
			scripts = append(scripts, interpreted(words, dir)...)
		}
	}
	return scripts
}

// within returns the path in the checkout that word means in dir.
func within(dir, word string) string {
	return path.Join(dir, strings.TrimPrefix(strings.TrimPrefix(word, "$PWD/"), "${PWD}/"))
}

// simpleCommands cuts at the shell's operators, outside quotes.
func simpleCommands(command string) (parts []string) {
	var quote byte
	start := 0
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case c == '\\' && quote != '\'':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case strings.IndexByte(";&|()`\n", c) >= 0:
			parts, start = append(parts, command[start:i]), i+1
		}
	}
	return append(parts, command[start:])
}

// dropPrefixes skips what may stand before a command's name: keywords,
// assignments, and wrappers with their options and numbers.
func dropPrefixes(words []string) []string {
	for len(words) > 0 {
		word := words[0]
		isNumber := strings.Trim(word, "0123456789.smh") == "" && strings.ContainsAny(word, "0123456789")
		isOptionOrAssignment := strings.HasPrefix(word, "-") || strings.Contains(word, "=")
		if !isNumber && !isOptionOrAssignment && !slices.Contains(commandPrefixes, path.Base(word)) {
			break
		}
		words = words[1:]
	}
	return words
}

// interpreted returns the script that words give to an interpreter, if they do.
func interpreted(words []string, dir string) []string {
	name := path.Base(words[0])
	isShell := slices.Contains(shells, name)
	if !isShell && !slices.Contains(interpreters, strings.TrimRight(name, "0123456789.")) {
		return nil
	}
	for i := 1; i < len(words); i++ {
		word := words[i]
		isShort := len(word) > 1 && word[0] == '-' && word[1] != '-'
		switch {
		case isShell && isShort && strings.HasSuffix(word, "c") && i+1 < len(words):
			return scriptsRunBy(words[i+1], dir)
		case isShell && isShort && strings.HasSuffix(word, "o"):
			i++
		case isShell && word == "-n", !isShell && slices.Contains(noScriptOptions, word):
			return nil
		case !strings.HasPrefix(word, "-") && word != "run" && word != "<":
			return []string{within(dir, strings.TrimPrefix(word, "<"))}
		}
	}
	return nil
}
