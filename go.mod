module gswam

go 1.26
