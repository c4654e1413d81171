package sandbox

import "os"

func socketPair() (a, b *os.File, err error) { return nil, nil, ErrUnavailable }
func openSocketTable() (*os.File, error)     { return nil, ErrUnavailable }
func listeningPorts(*os.File) []int          { return nil }
