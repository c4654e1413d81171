package ledger

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// A host outlives an upgrade, so it may rewrite a record to which a later release has added fields. Those fields are
// found by comparing JSON when the record is written, which costs readers nothing. Three texts take part:
//
//	stored  the file as it was read
//	known   the same record, as this release encodes it; what stored has and known lacks is unknown
//	edited  the record after the edit, as this release encodes it

type (
	jsonObject = map[string]json.RawMessage
	jsonList   = []json.RawMessage
)

// identityKeys tell an object that was edited from one that was replaced, such as a new launch or a new verdict.
var identityKeys = []string{"id", "token", "key", "pid", "at"}

// keepUnknownFields returns the edited record with the unknown fields of the stored one, at every depth.
func keepUnknownFields(stored, known, edited []byte) []byte {
	if bytes.Equal(bytes.TrimSpace(stored), known) {
		return edited
	}
	return mergeObject(poolMessages(stored), poolMessages(known), decodeJSON[jsonObject](edited))
}

// poolMessages decodes a record and adds its queue to its rounds, because a queued message becomes a round.
func poolMessages(record []byte) jsonObject {
	fields := decodeJSON[jsonObject](record)
	fields["rounds"] = encodeJSON(slices.Concat(decodeJSON[jsonList](fields["rounds"]), decodeJSON[jsonList](fields["queue"])))
	return fields
}

func mergeValue(stored, known, edited json.RawMessage) json.RawMessage {
	switch {
	case bytes.Equal(stored, known):
		return edited
	case edited[0] == '{':
		return mergeObject(decodeJSON[jsonObject](stored), decodeJSON[jsonObject](known), decodeJSON[jsonObject](edited))
	case edited[0] == '[':
		return mergeList(decodeJSON[jsonList](stored), decodeJSON[jsonList](known), decodeJSON[jsonList](edited))
	}
	return edited
}

func mergeObject(stored, known, edited jsonObject) json.RawMessage {
	if wasReplaced(known, edited) {
		return encodeJSON(edited)
	}
	for key, value := range stored {
		// The decoder ignores letter case, and every key of ours is in lower case.
		ours := strings.ToLower(key)
		switch {
		case edited[ours] != nil:
			edited[ours] = mergeValue(value, known[ours], edited[ours])
		case known[ours] == nil:
			edited[key] = value
		}
	}
	return encodeJSON(edited)
}

func wasReplaced(known, edited jsonObject) bool {
	return slices.ContainsFunc(identityKeys, func(key string) bool {
		return known[key] != nil && !bytes.Equal(known[key], edited[key])
	})
}

// mergeList pairs elements by id, or by content if they have none. An edit may add, remove and reorder them.
func mergeList(stored, known, edited jsonList) json.RawMessage {
	positions := map[string][]int{}
	for i, element := range known[:min(len(known), len(stored))] {
		name := elementName(element)
		positions[name] = append(positions[name], i)
	}
	for j, element := range edited {
		name := elementName(element)
		if unused := positions[name]; len(unused) > 0 {
			edited[j] = mergeValue(stored[unused[0]], known[unused[0]], element)
			positions[name] = unused[1:]
		}
	}
	return encodeJSON(edited)
}

func elementName(element json.RawMessage) string {
	if id := decodeJSON[jsonObject](element)["id"]; id != nil {
		return string(id)
	}
	return string(element)
}

// decodeJSON returns nil for a value that is absent or of another type.
func decodeJSON[T jsonObject | jsonList](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

func encodeJSON[T jsonObject | jsonList](value T) json.RawMessage {
	data, _ := json.Marshal(value) // its parts came from the decoder, so they are valid
	return data
}
