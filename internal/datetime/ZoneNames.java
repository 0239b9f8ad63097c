/** Prints the time zone names that Java knows, for zones.txt. */
class ZoneNames {
  public static void main(String[] args) {
    java.time.ZoneId.getAvailableZoneIds().stream().sorted().forEach(System.out::println);
  }
}
