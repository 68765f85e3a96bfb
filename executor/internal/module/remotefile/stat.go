package remotefile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/playhook/playhook/executor/internal/module"
)

// Kind is a file's type, as in st_mode.
type Kind int

// The kinds of file.
const (
	FIFO        Kind = 0o010000
	CharDevice  Kind = 0o020000
	Directory   Kind = 0o040000
	BlockDevice Kind = 0o060000
	Regular     Kind = 0o100000
	Symlink     Kind = 0o120000
	Socket      Kind = 0o140000
)

const permBits = 0o7777

// Stat is what lstat says of a file. A nil *Stat is a file that does not exist.
type Stat struct {
	Kind Kind
	// Perm has the permission bits, with setuid, setgid and sticky.
	Perm     int
	UID, GID int
	// Owner and Group are empty for an id that has no name.
	Owner, Group  string
	Size          int64
	Links         int
	Inode, Device uint64
	// The times are seconds since 1970; BusyBox gives whole ones.
	Atime, Mtime, Ctime float64
	Blocks, BlockSize   int
	Major, Minor        int
}

// Is reports whether the file exists and is of that kind.
func (s *Stat) Is(kind Kind) bool { return s != nil && s.Kind == kind }

// SameFile reports whether both exist and are one file.
func (s *Stat) SameFile(other *Stat) bool {
	return s != nil && other != nil && s.Inode == other.Inode && s.Device == other.Device
}

// State is the file module's word for what is there.
func (s *Stat) State() string {
	switch {
	case s == nil:
		return "absent"
	case s.Kind == Symlink:
		return "link"
	case s.Kind == Directory:
		return "directory"
	case s.Links > 1:
		return "hard"
	}
	return "file"
}

// Describe adds the fields that every file module returns, if the file exists, and returns result.
func (s *Stat) Describe(result module.Result) module.Result {
	if s == nil {
		return result
	}
	return result.With("uid", s.UID, "gid", s.GID, "owner", nameOr(s.Owner, s.UID), "group", nameOr(s.Group, s.GID),
		"mode", "0"+fmt.Sprintf("%03o", s.Perm), "state", s.State(), "size", int(s.Size))
}

func nameOr(name string, id int) string {
	if name == "" {
		return strconv.Itoa(id)
	}
	return name
}

// parseStat reads the format of scripts/stat.sh, and returns what follows it.
func parseStat(text string) (stat *Stat, rest string, err error) {
	const fieldCount = 16
	fields := strings.SplitN(text, ":", fieldCount+1)
	if len(fields) <= fieldCount {
		return nil, "", fmt.Errorf("the host's stat printed %q", text)
	}
	number := func(i, base int) uint64 {
		n, failure := strconv.ParseUint(fields[i], base, 64)
		if failure != nil {
			err = fmt.Errorf("the host's stat printed %q", text)
		}
		return n
	}
	seconds := func(i int) float64 {
		f, _ := strconv.ParseFloat(strings.Replace(fields[i], ",", ".", 1), 64)
		return f
	}
	name := func(i, id int) string {
		if fields[i] == "UNKNOWN" || strings.Trim(fields[i], "()") == fields[id] {
			return ""
		}
		return fields[i]
	}
	mode := int(number(0, 16))
	stat = &Stat{
		Kind: Kind(mode &^ permBits), Perm: mode & permBits, UID: int(number(1, 10)), GID: int(number(2, 10)),
		Size: int64(number(3, 10)), Links: int(number(4, 10)), Inode: number(5, 10), Device: number(6, 10),
		Atime: seconds(7), Mtime: seconds(8), Ctime: seconds(9),
		Blocks: int(number(10, 10)), BlockSize: int(number(11, 10)), Major: int(number(12, 16)), Minor: int(number(13, 16)),
		Owner: name(14, 1), Group: name(15, 2),
	}
	return stat, fields[fieldCount], err
}
