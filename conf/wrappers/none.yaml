about: no wrappers; originals only
