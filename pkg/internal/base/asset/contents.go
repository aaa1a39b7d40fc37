package asset

import (
	"crypto/sha256"
	"sync"
)

// Contents lets equal files share their memory. The zero value is ready, also for several goroutines at once.
type Contents struct {
	mutex  sync.Mutex
	byHash map[[sha256.Size]byte][]byte
}

// Share gives each file the bytes of the first equal one that it has seen.
func (c *Contents) Share(files Set) {
	for name, file := range files {
		file.Data = c.first(file.Data)
		files[name] = file
	}
}

func (c *Contents) first(data []byte) []byte {
	hash := sha256.Sum256(data)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if earlier, seen := c.byHash[hash]; seen {
		return earlier
	}
	if c.byHash == nil {
		c.byHash = map[[sha256.Size]byte][]byte{}
	}
	c.byHash[hash] = data
	return data
}
