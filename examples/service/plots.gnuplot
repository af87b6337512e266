# Draws the tables that measure.py has written in the current folder, into the folder named by `images`.
set linetype 1 linecolor "#1c62c9" linewidth 2.5 pointtype 7 pointsize 0.6
set linetype 2 linecolor "#d63b3b" linewidth 2 pointtype 5 pointsize 0.6
set linetype 3 linecolor "#d98a0b" linewidth 2 pointtype 9 pointsize 0.7 dashtype 2
set border 3 linecolor "#7c8797"
set tics nomirror textcolor "#444444"
set grid ytics linecolor "#dddddd" dashtype solid
set yrange [0:*]
set offsets 0, 0, graph 0.1, 0

set terminal svg size 900,600 font "sans-serif,13" background "white" noenhanced
set output images."/overload.svg"
array files = ["reject.tsv", "unbounded.tsv", "caller_runs.tsv"]
array policies = ["bounded queue, reject", "unbounded queue", "bounded queue, caller runs"]
array fields = ["goodput", "p99_ms", "queued", "memory_mib"]
array titles = ["Successful answers a second", "Their latency, 99th percentile (ms)", "Tasks in the queue", \
                "Resident memory (MiB)"]
set xlabel "connections (the pool has 32 slots)"
set xtics (4, 32, 64, 160, 320)
set xrange [0:330]
set multiplot layout 2,2
do for [panel = 1:4] {
    set title titles[panel]
    if (panel == 1) { set key bottom right } else { unset key }
    plot for [i = 1:3] files[i] using "connections":(column(fields[panel])) with linespoints title policies[i]
}
unset multiplot

set terminal svg size 900,280 font "sans-serif,13" background "white" noenhanced
set output images."/reload.svg"
set xlabel "seconds, at 160 connections"
set xtics autofreq
set xrange [0:10.5]
set arrow from 5, graph 0 to 5, graph 1 nohead linecolor "#7c8797" dashtype 2
set label "SIGHUP: 16 to 32 threads" at 5.15, graph 0.1 font ",12"
set multiplot layout 1,2
do for [panel in "1 4"] {
    set title titles[panel + 0]
    plot "reload.tsv" using "seconds":(column(fields[panel + 0])) with linespoints
}
unset multiplot
