// Checks checkpoints and proofs with Go's own note and tlog packages.
// It reads a JSON list of cases, and prints "ok" or the fault for each.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type testCase struct {
	Keys       []string
	Checkpoint string
	Proof      []tlog.Hash
	// Either a leaf and its index, or an older checkpoint.
	Leaf  []byte
	Index int64
	Older string
}

func open(checkpoint string, keys []string) (tlog.Tree, error) {
	var text string
	for _, key := range keys {
		verifier, err := note.NewVerifier(key)
		if err != nil {
			return tlog.Tree{}, err
		}
		opened, err := note.Open([]byte(checkpoint), note.VerifierList(verifier))
		if err != nil {
			return tlog.Tree{}, err
		}
		text = opened.Text
	}
	lines := strings.Split(text, "\n")
	size, err := strconv.ParseInt(lines[1], 10, 64)
	if err != nil {
		return tlog.Tree{}, err
	}
	root, err := tlog.ParseHash(lines[2])
	return tlog.Tree{N: size, Hash: root}, err
}

func check(c testCase) error {
	tree, err := open(c.Checkpoint, c.Keys)
	if err != nil {
		return err
	}
	if c.Leaf != nil {
		return tlog.CheckRecord(c.Proof, tree.N, tree.Hash, c.Index, tlog.RecordHash(c.Leaf))
	}
	older, err := open(c.Older, c.Keys[:1])
	if err != nil {
		return err
	}
	return tlog.CheckTree(c.Proof, tree.N, tree.Hash, older.N, older.Hash)
}

func main() {
	var cases []testCase
	if err := json.NewDecoder(os.Stdin).Decode(&cases); err != nil {
		panic(err)
	}
	for _, c := range cases {
		if err := check(c); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println("ok")
		}
	}
}
