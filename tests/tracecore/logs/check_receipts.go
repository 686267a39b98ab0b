// Checks receipts with Go's own transparency log packages: check_receipts VERIFIER_KEY KEY_FILE < receipts.json
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type receipt struct {
	Record struct {
		Seq  int64
		Hash string
	}
	Proof tlog.RecordProof
	Seal  string
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func holds(r receipt, verifier note.Verifier, signer note.Signer) bool {
	opened, err := note.Open([]byte(r.Seal), note.VerifierList(verifier))
	if err != nil {
		return false
	}
	// Ed25519 is deterministic, so Go must write the very same note with our key.
	if string(must(note.Sign(&note.Note{Text: opened.Text}, signer))) != r.Seal {
		return false
	}
	lines := strings.Split(opened.Text, "\n")
	size, root := must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
	return tlog.CheckRecord(r.Proof, size, root, r.Record.Seq, tlog.RecordHash([]byte(r.Record.Hash))) == nil
}

func main() {
	verifier := must(note.NewVerifier(os.Args[1]))
	signer := must(note.NewSigner(strings.TrimSpace(string(must(os.ReadFile(os.Args[2]))))))
	var receipts []receipt
	if err := json.NewDecoder(os.Stdin).Decode(&receipts); err != nil {
		log.Fatal(err)
	}
	for _, r := range receipts {
		if holds(r, verifier, signer) {
			fmt.Println("accepted")
		} else {
			fmt.Println("refused")
		}
	}
}
