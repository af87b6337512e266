// Prints seeded timer scenarios, each with what a real ScheduledThreadPoolExecutor of one thread does with it:
//
//     java ScheduledOracle.java > jdk_traces.txt
//
// One worker takes overdue tasks in order of deadline, so the result does not depend on how busy the machine is.
// jdk_test.cpp describes the format.

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

public class ScheduledOracle {
    static final int SCENARIOS = 60;
    /** Every time of timer i is i modulo this, so no two are equal: Java cannot be given an exact deadline. */
    static final int TIMERS = 7;
    static final long TICK_NANOS = 500_000;

    /** A period of 0 means once. The action is taken on the nth run. */
    record Timer(int first, int period, int nth, String action, int target) {}

    static List<Timer> generate(Random random) {
        List<String> actions = List.of("pass", "throw", "cancel", "cancel", "schedule");
        List<Timer> timers = new ArrayList<>();
        for (int id = 0; id < TIMERS - 1; id++) {
            int period = TIMERS * Math.max(0, random.nextInt(6) - 2);
            int nth = period == 0 ? 1 : 1 + random.nextInt(3);
            String action = random.nextInt(16) == 0 ? "shutdown" : actions.get(random.nextInt(actions.size()));
            timers.add(new Timer(id + TIMERS * random.nextInt(8), period, nth, action, random.nextInt(TIMERS - 1)));
        }
        String end = random.nextInt(3) == 0 ? "shutdown_now" : "shutdown";
        timers.add(new Timer(TIMERS * (3 + random.nextInt(7)) - 1, 0, 1, end, 0));
        return timers;
    }

    final ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(1);
    final List<ScheduledFuture<?>> futures = new ArrayList<>();
    final StringBuilder order = new StringBuilder("order");
    final int[] runs = new int[TIMERS];

    String act(Timer timer) {
        switch (timer.action()) {
            case "throw" -> throw new IllegalStateException();
            case "cancel" -> {
                return ":" + futures.get(timer.target()).cancel(false);
            }
            case "schedule" -> {
                try {
                    return ":" + pool.schedule(() -> {}, 1, TimeUnit.HOURS).cancel(false);
                } catch (RejectedExecutionException refused) {
                    return ":rejected";
                }
            }
            case "shutdown" -> pool.shutdown();
            case "shutdown_now" -> pool.shutdownNow().forEach(unrun -> ((Future<?>) unrun).cancel(false));
            default -> { }
        }
        return "";
    }

    /** Returns false if this thread was held up for so long that a deadline may be in the wrong tick. */
    boolean place(int id, Timer timer, long start) {
        Runnable body = () -> {
            order.append(' ').append(id);
            if (++runs[id] == timer.nth()) {
                order.append(act(timer));
            }
        };
        long before = System.nanoTime();
        long delay = start + timer.first() * TICK_NANOS - before;
        futures.add(timer.period() == 0
                ? pool.schedule(body, delay, TimeUnit.NANOSECONDS)
                : pool.scheduleAtFixedRate(body, delay, timer.period() * TICK_NANOS, TimeUnit.NANOSECONDS));
        return delay > 0 && System.nanoTime() - before < TICK_NANOS / 2;
    }

    static String fate(Timer timer, Future<?> future) throws InterruptedException {
        if (timer.period() != 0 || future.isCancelled()) {
            return !future.isDone() ? "pending" : timer.period() != 0 ? "ended" : "cancelled";
        }
        try {
            future.get();
            return "succeeded";
        } catch (ExecutionException failure) {
            return "failed";
        }
    }

    /** Returns null if the timers could not be placed. */
    String play(List<Timer> timers) throws InterruptedException {
        CountDownLatch placed = new CountDownLatch(1);
        pool.setRemoveOnCancelPolicy(true);
        pool.submit(() -> placed.await(1, TimeUnit.HOURS));
        long start = System.nanoTime() + 10 * TICK_NANOS;
        for (int id = 0; id < TIMERS; id++) {
            if (!place(id, timers.get(id), start)) {
                pool.shutdownNow();
                return null;
            }
        }
        placed.countDown();
        StringBuilder end = new StringBuilder("end terminated=" + pool.awaitTermination(1, TimeUnit.MINUTES));
        for (int id = 0; id < TIMERS; id++) {
            end.append(' ').append(runs[id]).append(':').append(fate(timers.get(id), futures.get(id)));
        }
        return order + "\n" + end;
    }

    public static void main(String[] arguments) throws InterruptedException {
        Random random = new Random(1);
        for (int scenario = 0; scenario < SCENARIOS; scenario++) {
            List<Timer> timers = generate(random);
            String trace = null;
            while (trace == null) {
                trace = new ScheduledOracle().play(timers);
            }
            System.out.print("timers");
            for (Timer timer : timers) {
                System.out.printf("  %d %d %d %s %d",
                        timer.first(), timer.period(), timer.nth(), timer.action(), timer.target());
            }
            System.out.println("\n" + trace);
        }
    }
}
