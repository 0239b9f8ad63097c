package native

// FormatVersion is the version of the format that [Write] writes and [Open] reads.
const FormatVersion = version
