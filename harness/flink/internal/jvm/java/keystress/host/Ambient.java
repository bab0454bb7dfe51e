package keystress.host;

import java.lang.reflect.Field;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Calendar;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.lang3.reflect.FieldUtils;

/**
 * The wall clock and the random numbers that a job's code gets, once {@link Rewriter} has sent its calls here.
 *
 * <p>On a cluster the wall clock is the processing time, so a job may set timers by it. Random numbers that repeat
 * let an operator be compared with itself although an earlier one salts its keys.
 */
public final class Ambient {
    private Ambient() {}

    private static final Field SEED = FieldUtils.getField(Thread.class, "threadLocalRandomSeed", true);
    /** The clock stands still within a call, except for code that waits for it to move. */
    private static final int PATIENT_READINGS = 10_000;

    /** The thread that runs the operators, once one has run. All others have the real clock. */
    private static Thread worker;
    private static long now;
    private static long readings;
    /** Whether any operator has asked for the time. */
    static boolean wasRead;

    /** Sets the wall clock and the random numbers for a call into an operator. */
    static void set(long wallClock, long seed) throws IllegalAccessException {
        worker = Thread.currentThread();
        now = wallClock;
        readings = 0;
        ThreadLocalRandom.current(); // its first use would overwrite the seed
        SEED.setLong(worker, seed * 0xD1342543DE82EF95L);
    }

    public static long currentTimeMillis() {
        if (Thread.currentThread() != worker) {
            return System.currentTimeMillis();
        }
        wasRead = true;
        readings++;
        return now + Math.max(readings - PATIENT_READINGS, 0);
    }

    public static long nanoTime() {
        return Thread.currentThread() == worker ? currentTimeMillis() * 1_000_000 : System.nanoTime();
    }

    public static Clock systemDefaultZone() {
        return system(ZoneId.systemDefault());
    }

    public static Clock systemUTC() {
        return system(ZoneId.of("Z"));
    }

    public static Clock system(ZoneId zone) {
        return new WallClock(zone);
    }

    public static Calendar getInstance() {
        Calendar calendar = Calendar.getInstance();
        calendar.setTimeInMillis(currentTimeMillis());
        return calendar;
    }

    public static double random() {
        return ThreadLocalRandom.current().nextDouble();
    }

    public static UUID randomUUID() {
        Random random = ThreadLocalRandom.current();
        long version4 = random.nextLong() & ~0xF000L | 0x4000L;
        return new UUID(version4, random.nextLong() >>> 2 | Long.MIN_VALUE);
    }

    /** A job that only pretends to be slow need not be so in each of a hundred thousand calls. */
    public static void sleep(long millis) throws InterruptedException {
        if (Thread.currentThread() != worker) {
            Thread.sleep(millis);
        }
    }

    public static void exit(int status) {
        throw new Failure.Stop("exit", "it called System.exit(" + status + ")");
    }

    /** Stands in for Random. With a seed of its own it behaves just like one. */
    public static final class SteeredRandom extends Random {
        private final boolean seeded;

        public SteeredRandom() {
            seeded = false;
        }

        public SteeredRandom(long seed) {
            super(seed);
            seeded = true;
        }

        @Override
        protected int next(int bits) {
            return seeded ? super.next(bits) : ThreadLocalRandom.current().nextInt() >>> (Integer.SIZE - bits);
        }
    }

    private static final class WallClock extends Clock implements java.io.Serializable {
        private final ZoneId zone;

        WallClock(ZoneId zone) {
            this.zone = zone;
        }

        @Override
        public ZoneId getZone() {
            return zone;
        }

        @Override
        public Clock withZone(ZoneId other) {
            return new WallClock(other);
        }

        @Override
        public Instant instant() {
            return Instant.ofEpochMilli(currentTimeMillis());
        }
    }
}
