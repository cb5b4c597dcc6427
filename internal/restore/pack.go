package restore

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"wardcouncil.io/ward/internal/git"
)

// The layout of packs and their indexes, from gitformat-pack(5). go-git's encoders support only SHA-1.
const (
	packSignature   = "PACK\x00\x00\x00\x02"
	packHeaderBytes = len(packSignature) + 4
	indexSignature  = "\xfftOc\x00\x00\x00\x02"
	// indexIDsOffset is the end of the fan-out table, whose last entry is the number of objects.
	indexIDsOffset = len(indexSignature) + 256*4
	// maxPackBytes keeps offsets within 31 bits.
	maxPackBytes = 1 << 30
)

var packCompressors = newZlibPool(zlib.BestSpeed)

// packWriter writes objects to a new pack, without deltas. It is safe for concurrent use.
type packWriter struct {
	store *store

	mu sync.Mutex
	// file is nil until the first object.
	file     *os.File
	buffered *bufio.Writer
	size     int
	entries  map[git.ObjectID]packEntry
}

type packEntry struct{ offset, checksum uint32 }

func encodePackEntry(kind plumbing.ObjectType, content []byte) []byte {
	header := []byte{byte(kind)<<4 | byte(len(content)&15)} //nolint:gosec // object types are 1 to 4
	if rest := len(content) >> 4; rest > 0 {
		header[0] |= 0x80
		header = binary.AppendUvarint(header, uint64(rest))
	}
	entry, compressor := bytes.NewBuffer(header), packCompressors.Get().(*zlib.Writer)
	defer packCompressors.Put(compressor)
	compressor.Reset(entry)
	_, _ = compressor.Write(content) // a Buffer does not fail
	_ = compressor.Close()
	return entry.Bytes()
}

func (p *packWriter) add(id git.ObjectID, kind plumbing.ObjectType, content []byte) (err error) {
	entry := encodePackEntry(kind, content)
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, found := p.entries[id]; found {
		return nil
	}
	if p.file == nil {
		if p.file, err = os.OpenFile(p.store.getPath("objects", temporaryPrefix+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o400); err != nil {
			return err
		}
		p.size, p.entries = packHeaderBytes, map[git.ObjectID]packEntry{}
		p.buffered = bufio.NewWriterSize(io.NewOffsetWriter(p.file, int64(p.size)), 256<<10)
	}
	p.entries[id] = packEntry{offset: uint32(p.size), checksum: crc32.ChecksumIEEE(entry)} //nolint:gosec // below maxPackBytes
	p.size += len(entry)
	if _, err = p.buffered.Write(entry); err != nil || p.size < maxPackBytes {
		return err
	}
	return p.close()
}

// close completes the pack, if there is one. The caller holds p.mu, or is the only user.
func (p *packWriter) close() error {
	file := p.file
	if file == nil {
		return nil
	}
	p.file = nil
	_, headerErr := file.WriteAt(binary.BigEndian.AppendUint32([]byte(packSignature), uint32(len(p.entries))), 0) //nolint:gosec // below maxPackBytes
	flushErr := p.buffered.Flush()
	hasher := git.NewHasher(p.store.idSize)
	_, hashErr := io.Copy(hasher, file)
	checksum := hasher.Sum(nil)
	_, trailerErr := file.Write(checksum)
	name := fmt.Sprintf("objects/pack/pack-%x", checksum)
	err := errors.Join(headerErr, flushErr, hashErr, trailerErr, file.Close())
	if err == nil {
		err = os.Rename(file.Name(), p.store.getPath(name+".pack"))
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return p.store.replaceFile(name+".idx", string(p.encodeIndex(checksum)))
}

func (p *packWriter) encodeIndex(packChecksum []byte) []byte {
	ids, index := slices.Sorted(maps.Keys(p.entries)), []byte(indexSignature)
	for firstByte := range 256 {
		count := sort.Search(len(ids), func(i int) bool { return int(ids[i][0]) > firstByte })
		index = binary.BigEndian.AppendUint32(index, uint32(count)) //nolint:gosec // below maxPackBytes
	}
	for _, id := range ids {
		index = append(index, id...)
	}
	for _, id := range ids {
		index = binary.BigEndian.AppendUint32(index, p.entries[id].checksum)
	}
	for _, id := range ids {
		index = binary.BigEndian.AppendUint32(index, p.entries[id].offset)
	}
	index = append(index, packChecksum...)
	hasher := git.NewHasher(p.store.idSize)
	hasher.Write(index)
	return hasher.Sum(index)
}

// packIndex is the concatenation of a pack's sorted object IDs.
type packIndex string

// listPacks returns the paths of the store's packs, without an extension.
func (s *store) listPacks() (packs []string) {
	entries, _ := os.ReadDir(s.getPath("objects/pack")) // a missing directory has no packs
	for _, entry := range entries {
		if name, found := strings.CutSuffix(entry.Name(), ".idx"); found && strings.HasPrefix(name, "pack-") {
			packs = append(packs, s.getPath("objects/pack", name))
		}
	}
	return packs
}

// readPackIndexes skips a pack that is truncated, or whose index is.
func (s *store) readPackIndexes() (indexes []packIndex) {
	for _, pack := range s.listPacks() {
		if index, ok := s.readPackIndex(pack); ok {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

func (s *store) readPackIndex(pack string) (index packIndex, ok bool) {
	content, err := os.ReadFile(pack + ".idx")
	if err != nil || len(content) < indexIDsOffset+2*s.idSize || !bytes.HasPrefix(content, []byte(indexSignature)) {
		return "", false
	}
	end := indexIDsOffset + s.idSize*int(binary.BigEndian.Uint32(content[indexIDsOffset-4:]))
	if end > len(content) || !bytes.Equal(readTrailer(pack+".pack", s.idSize), content[len(content)-2*s.idSize:][:s.idSize]) {
		return "", false
	}
	return packIndex(content[indexIDsOffset:end]), true
}

// readTrailer returns the last size bytes of a file, or nil.
func readTrailer(path string, size int) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(-int64(size), io.SeekEnd); err != nil {
		return nil
	}
	trailer, _ := io.ReadAll(file) // a partial result matches no checksum
	return trailer
}

func isPacked(indexes []packIndex, id git.ObjectID) bool {
	return slices.ContainsFunc(indexes, func(index packIndex) bool {
		_, found := sort.Find(len(index)/len(id), func(i int) int { return strings.Compare(string(id), string(index[i*len(id):][:len(id)])) })
		return found
	})
}
