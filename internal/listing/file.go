package listing

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
)

// The format is the entries in the order of All, each as its numbers and its name, and then a checksum. It is
// written by hand because a listing of 50,000 files is read and written for each check.
const (
	format      = "listing 1\n"
	numbersEach = 12
)

// Save writes the listing to a file. It need not be synced, because Load refuses one that is not whole.
func (e *Entry) Save(path string) error {
	data := e.encode([]byte(format))
	return os.WriteFile(path, binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o600)
}

func (e *Entry) encode(data []byte) []byte {
	var namesRoot uint64
	if e.NamesRoot {
		namesRoot = 1
	}
	for _, n := range [numbersEach]uint64{
		uint64(e.Mode), uint64(e.Owner), uint64(e.Links), e.Inode, uint64(e.Size), uint64(e.Modified), uint64(e.Changed),
		uint64(e.Origin), e.Version, namesRoot, uint64(len(e.Children)), uint64(len(e.Name)),
	} {
		data = binary.AppendUvarint(data, n)
	}
	data = append(data, e.Name...)
	for _, c := range e.Children {
		data = c.encode(data)
	}
	return data
}

// Load reads what Save wrote.
func Load(path string) (*Entry, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	end := len(data) - crc32.Size
	if !bytes.HasPrefix(data, []byte(format)) || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, fmt.Errorf("%s is damaged", path)
	}
	root := &Entry{}
	root.decode(data[len(format):])
	return root, nil
}

func (e *Entry) decode(data []byte) (rest []byte) {
	var n [numbersEach]uint64
	for i := range n {
		value, size := binary.Uvarint(data)
		n[i], data = value, data[size:]
	}
	e.Stamp = Stamp{uint32(n[0]), uint32(n[1]), uint32(n[2]), n[3], int64(n[4]), int64(n[5]), int64(n[6])}
	e.Origin, e.Version, e.NamesRoot = Origin(n[7]), n[8], n[9] == 1
	e.Name, data = string(data[:n[11]]), data[n[11]:]
	children := make([]Entry, n[10])
	e.Children = make([]*Entry, n[10])
	for i := range children {
		e.Children[i], data = &children[i], children[i].decode(data)
	}
	return data
}
