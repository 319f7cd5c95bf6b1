<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.weirgate</groupId>
  <artifactId>test-servers</artifactId>
  <version>0</version>
  <dependencies>{dependencies}</dependencies>
</project>
