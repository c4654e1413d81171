package api

import (
	"io"
	"slices"
	"strconv"

	"github.com/wavedeck/wavedeck/briefs"
)

// briefFlags are the parameters that dispatch and run share: the briefs' paths, a command, and a flag for each key.
type briefFlags struct {
	paths, command []string
	keys           []*keyFlag
}

// A keyFlag is the flag of one key.
type keyFlag struct {
	briefs.Key
	value any // as in Param
	given bool
}

func newBriefFlags() briefFlags {
	var f briefFlags
	for _, key := range briefs.Keys() {
		value := map[briefs.KeyType]any{briefs.One: new(string), briefs.List: new([]string), briefs.Switch: new(bool)}[key.Type]
		f.keys = append(f.keys, &keyFlag{Key: key, value: value})
	}
	return f
}

// params lists a flag for each key. The short help shows only those that every verb needs, and alsoCommon.
func (f *briefFlags) params(alsoCommon ...string) []Param {
	params := []Param{
		{Name: "files", Place: Args, Value: &f.paths, Help: "brief files, or folders of them"},
		{Name: "argv", Place: AfterDash, Value: &f.command, Help: "a plain command to run instead of an agent"},
	}
	common := append([]string{"agent", "model", "sandbox", "check"}, alsoCommon...)
	for _, key := range f.keys {
		param := Param{Name: key.Name, Value: key.value, Help: key.Help, Choices: key.Choices, Given: &key.given}
		param.Workers = key.Name == "after"
		if !slices.Contains(common, key.Name) {
			param.Listing = Rare
		}
		if key.Name == "interactive" {
			param.Short = "i"
		}
		params = append(params, param)
	}
	return params
}

func (f *briefFlags) input(stdin io.Reader) briefs.Input {
	in := briefs.Input{Paths: f.paths, Command: f.command, Stdin: stdin, Flags: map[string][]string{}}
	for _, key := range f.keys {
		if !key.given {
			continue
		}
		switch value := key.value.(type) {
		case *string:
			in.Flags[key.Name] = []string{*value}
		case *[]string:
			in.Flags[key.Name] = *value
		case *bool:
			in.Flags[key.Name] = []string{strconv.FormatBool(*value)}
		}
	}
	return in
}
