// Prints tests/data/proof/vectors.json, with Go's own transparency log and signed notes.
// With a public key and an evidence file as arguments, it checks that file's notes and proofs instead.
//
//	apt-get install golang-go golang-golang-x-mod-dev
//	GO111MODULE=off GOPATH=/usr/share/gocode go run tests/proof/vectors.go > tests/data/proof/vectors.json
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

var sizes = []int64{1, 2, 3, 4, 5, 6, 7, 8, 13, 127, 128, 129, 255, 256, 257, 384, 700, 1000}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func printVectors() {
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, index := range indexes {
			hashes = append(hashes, stored[index])
		}
		return
	})
	for n := int64(0); n < sizes[len(sizes)-1]; n++ {
		leaf := strconv.FormatInt(n, 10) // a leaf is its own number, as a MessagePack string
		stored = append(stored, must(tlog.StoredHashes(n, append([]byte{0xa0 + byte(len(leaf))}, leaf...), reader))...)
	}
	private, public, err := note.GenerateKey(bytes.NewReader(bytes.Repeat([]byte{7}, 32)), "toolledger")
	signer := must(note.NewSigner(must(private, err)))
	var trees []map[string]any
	for _, size := range sizes {
		root, paths := must(tlog.TreeHash(size, reader)), map[int64]tlog.RecordProof{}
		for _, index := range []int64{0, size / 3, size / 2, size - 1} {
			paths[index] = must(tlog.ProveRecord(size, index, reader))
		}
		text := fmt.Sprintf("toolledger/vectors/default\n%d\n%s\n", size, root)
		signed := must(note.Sign(&note.Note{Text: text}, signer))
		trees = append(trees, map[string]any{"size": size, "root": root, "paths": paths, "note": string(signed)})
	}
	fmt.Println(string(must(json.Marshal(map[string]any{"private": private, "public": public, "trees": trees}))))
}

func checkEvidence(key string, file []byte) {
	verifiers := note.VerifierList(must(note.NewVerifier(key)))
	end := bytes.LastIndex(file, []byte("<!--\n"))
	statement := must(note.Open(bytes.TrimSuffix(file[end+5:], []byte("-->\n")), verifiers))
	digest := sha256.Sum256(file[:end])
	if statement.Text != "toolledger evidence\n"+base64.StdEncoding.EncodeToString(digest[:])+"\n" {
		panic("the file was changed")
	}
	var evidence struct {
		Checkpoint string
		Facts      []struct {
			Content     string
			Salt, Entry []byte
			Number      int64
			Path        tlog.RecordProof
		}
	}
	_, data, _ := bytes.Cut(file[:end], []byte(`id="evidence">`))
	must(0, json.Unmarshal(bytes.TrimSuffix(data, []byte("</script>\n")), &evidence))
	lines := strings.Split(must(note.Open([]byte(evidence.Checkpoint), verifiers)).Text, "\n")
	size, root := must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
	for _, fact := range evidence.Facts {
		must(0, tlog.CheckRecord(fact.Path, size, root, fact.Number, tlog.RecordHash(fact.Entry)))
		if digest := sha256.Sum256(append(fact.Salt, fact.Content...)); !bytes.Contains(fact.Entry, digest[:]) {
			panic("a row differs from its entry")
		}
	}
	fmt.Println(len(evidence.Facts), "proofs hold under the checkpoint of", size, "entries")
}

func main() {
	if len(os.Args) == 3 {
		checkEvidence(os.Args[1], must(os.ReadFile(os.Args[2])))
	} else {
		printVectors()
	}
}
