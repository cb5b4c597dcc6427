package journal

import (
	"encoding/binary"
	"encoding/json"
	"fmt"

	bolt "go.etcd.io/bbolt"
)

// ListChange is the write of one item of a List.
type ListChange struct {
	list  string
	index uint64
	// item is nil for a deletion.
	item any
}

// List stores a long list of the state with one record for each item, so that a write costs only what has changed.
// It remembers what the journal holds, so it must be discarded after a failed write.
type List[K comparable, T any] struct {
	// Name is part of the stored format.
	Name string
	// GetID returns a key that is unique within the list.
	GetID func(item T) K
	// Clone returns a copy that later changes to item do not reach.
	Clone   func(item T) T
	IsEqual func(a, b T) bool

	saved     map[K]savedItem[T]
	lastIndex uint64
}

type savedItem[T any] struct {
	index uint64
	item  T
}

func getListBucket(name string) []byte { return []byte("list/" + name) }

// Load returns the stored items in order.
func (l *List[K, T]) Load(journal *Journal) (items []T, err error) {
	l.saved = map[K]savedItem[T]{}
	err = journal.viewState(func(tx *bolt.Tx) error {
		bucket := tx.Bucket(getListBucket(l.Name))
		if bucket == nil {
			return nil
		}
		return bucket.ForEach(func(key, value []byte) error {
			var item T
			l.lastIndex = binary.BigEndian.Uint64(key)
			if err := json.Unmarshal(value, &item); err != nil {
				return fmt.Errorf("item %d of %s is damaged: %w", l.lastIndex, l.Name, err)
			}
			items, l.saved[l.GetID(item)] = append(items, item), savedItem[T]{l.lastIndex, l.Clone(item)}
			return nil
		})
	})
	return items, err
}

// HasChanged reports whether items differ from the stored list, comparing each pair with isEqual.
func (l *List[K, T]) HasChanged(items []T, isEqual func(a, b T) bool) bool {
	var previousIndex uint64
	for _, item := range items {
		saved := l.saved[l.GetID(item)]
		if saved.index <= previousIndex || !isEqual(saved.item, item) {
			return true
		}
		previousIndex = saved.index
	}
	return len(items) != len(l.saved)
}

// TakeChanges returns the writes that turn the stored list into items, and assumes that they succeed.
func (l *List[K, T]) TakeChanges(items []T) (changes []ListChange) {
	if !l.HasChanged(items, l.IsEqual) {
		return nil
	}
	remaining, previousIndex := l.saved, uint64(0)
	l.saved = make(map[K]savedItem[T], len(items))
	for _, item := range items {
		id := l.GetID(item)
		saved := remaining[id]
		// An item that is new or has moved gets a new index, which keeps the records in the list's order.
		isInOrder := saved.index > previousIndex
		if isInOrder {
			delete(remaining, id)
		} else {
			l.lastIndex++
			saved.index = l.lastIndex
		}
		if !isInOrder || !l.IsEqual(saved.item, item) {
			saved.item = l.Clone(item)
			changes = append(changes, ListChange{l.Name, saved.index, item})
		}
		l.saved[id], previousIndex = saved, saved.index
	}
	for _, removed := range remaining {
		changes = append(changes, ListChange{list: l.Name, index: removed.index})
	}
	return changes
}

// encodedChange is a ListChange in a record.
type encodedChange struct {
	List  string `json:"list"`
	Index uint64 `json:"index"`
	// Item is nil for a deletion.
	Item json.RawMessage `json:"item,omitempty"`
}

func (c ListChange) encode() (encoded encodedChange, err error) {
	if encoded = (encodedChange{List: c.list, Index: c.index}); c.item != nil {
		encoded.Item, err = json.Marshal(c.item)
	}
	return encoded, err
}

func (c encodedChange) apply(tx *bolt.Tx) error {
	bucket, err := tx.CreateBucketIfNotExists(getListBucket(c.List))
	if err != nil {
		return err
	}
	key := binary.BigEndian.AppendUint64(nil, c.Index)
	if c.Item == nil {
		return bucket.Delete(key)
	}
	return bucket.Put(key, c.Item)
}
