package api

import "github.com/playhook/playhook/db"

// next is a page's cursor in JSON, where the last page has null.
func next(cursor string) *string {
	if cursor == "" {
		return nil
	}
	return &cursor
}

// showPage converts a list that has just been read, unless reading it failed.
func showPage[Stored, Shown any](list db.List[Stored], err error, show func(Stored) (Shown, error)) ([]Shown, *string, error) {
	items := make([]Shown, len(list.Items))
	for i := 0; err == nil && i < len(items); i++ {
		items[i], err = show(list.Items[i])
	}
	return items, next(list.Next), err
}
