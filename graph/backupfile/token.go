package backupfile

import (
	"encoding/binary"

	"github.com/taograph/taograph/kcv"
)

// The token of a backup's moment comes before the compressed cells, so that whoever passes the file on can tell it
// before the end. It is text in a skippable frame of Zstandard, which a decoder passes over.
const (
	tokenFrame      = 0x184d2a50
	tokenFrameStart = 8 // that number and the length, little-endian

	// StartBytes is the most of a file that TokenOf needs.
	StartBytes = 64 << 10
)

func appendToken(b []byte, token kcv.Token) []byte {
	text := token.String()
	b = binary.LittleEndian.AppendUint32(b, tokenFrame)
	b = binary.LittleEndian.AppendUint32(b, uint32(len(text)))
	return append(b, text...)
}

// TokenOf returns the token of a backup's moment, given the start of its file. It is zero for a file of format 1.
func TokenOf(start []byte) kcv.Token {
	if len(start) < headSize+tokenFrameStart || binary.LittleEndian.Uint32(start[headSize:]) != tokenFrame {
		return kcv.Token{}
	}
	length := binary.LittleEndian.Uint32(start[headSize+4:])
	text := start[headSize+tokenFrameStart:]
	token, _ := kcv.ParseToken(string(text[:min(uint64(length), uint64(len(text)))])) // a restore reports damage
	return token
}
